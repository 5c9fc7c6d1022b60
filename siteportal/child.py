"""One process of a portal. The launcher starts each as `-m siteportal.child ROLE [ARGUMENT]`."""

import os
import signal
import sys
import threading
import warnings
from contextlib import suppress

import django

from siteportal.supervisor import stop_signal


def serve(role: str, argument: str = "") -> None:
    """The argument is the web's endpoint, or a worker's queues."""
    if role == "web":
        import daphne.server  # noqa: F401  (first: it installs Twisted's reactor)
    import siteportal.celery  # noqa: F401  (chooses the settings, and is where jobs are sent)

    django.setup()
    from apps.jobs import processes

    try:
        {"web": _web, "worker": _worker, "watcher": _watcher, "courier": _courier}[role](argument)
    finally:
        with suppress(django.db.Error):
            processes.leave()


def _web(endpoint: str) -> None:
    from apps.jobs import processes
    from apps.live.consumer import LiveConsumer
    from siteportal import server

    processes.keep_beating("web", load=lambda: len(LiveConsumer.open))
    server.serve(endpoint)


def _worker(queues: str) -> None:
    from celery.exceptions import SecurityWarning

    from apps.jobs import processes, worker
    from ml import devices
    from siteportal.celery import app

    os.environ["CELERY_SKIP_CHECKS"] = "1"  # which would load every page's code: 70 MB
    # Its warning is about pickled messages, and only JSON is accepted.
    warnings.simplefilter("ignore", SecurityWarning)
    warnings.filterwarnings("ignore", r"\s*In Celery 5.1")  # about tasks that are sent again
    processes.keep_beating("worker", queues=lambda: queues, device=devices.name)
    worker.start(queues.split(","))
    # One job at a time in this very process: forking after a model has run hangs.
    lone = ["--pool=solo", "--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.worker_main(["--quiet", "worker", f"--queues={queues}", *lone])


def _watcher(_: str) -> None:
    from apps.watch.service import Watcher

    Watcher().run(stop_signal())


def _courier(_: str) -> None:
    from apps.alerts.courier import Courier
    from apps.jobs import processes
    from apps.operations import chores

    stopping = stop_signal()
    os.environ["no_proxy"] = "*"  # a proxy would hide the address that the policy must see
    processes.keep_beating("courier")
    chores.start()
    Courier().run(stopping)


def _follow_launcher() -> None:
    """The launcher holds our standard input open, so its end means that the launcher is gone."""
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=_follow_launcher, daemon=True).start()
    serve(*sys.argv[1:])
