"""One supervised process: `-m siteportal.child web ENDPOINT`, `worker QUEUES` or `service NAME`."""

import os
import signal
import sys
import threading
import warnings


def _follow_launcher() -> None:
    """The launcher holds our standard input open, so its end means that the launcher is gone."""
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)


def _serve(name: str) -> None:
    import django

    import siteportal.celery  # noqa: F401 (the watcher queues jobs)

    django.setup()
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    if name == "watcher":
        from apps.watch.service import Watcher

        Watcher().run(stopping)
    else:
        from apps.alerts.courier import Courier
        from apps.uptime import vigil

        os.environ["no_proxy"] = "*"  # a proxy would hide the address that the policy must see
        vigil.start()
        Courier().run(stopping)


def main(role: str, argument: str) -> None:
    threading.Thread(target=_follow_launcher, daemon=True).start()
    if role == "web":
        from siteportal.server import serve

        serve(argument)
    elif role == "service":
        _serve(argument)
    else:
        from celery.exceptions import SecurityWarning

        from siteportal.celery import app

        # Its warning is about pickled messages, and only JSON is accepted.
        warnings.simplefilter("ignore", SecurityWarning)

        # One job at a time in this very process: forking after a model has run hangs.
        lone = ["--pool=solo", "--without-gossip", "--without-mingle", "--without-heartbeat"]
        app.worker_main(["--quiet", "worker", f"--queues={argument}", *lone])


if __name__ == "__main__":
    main(*sys.argv[1:])
