"""Keeps the portal's processes running, and stops them all together."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field

_GRACE_S = 5
_LEAST_LIFE_S = 3


@dataclass
class Child:
    role: str
    argument: str = ""
    process: subprocess.Popen[bytes] = field(init=False)
    started: float = field(init=False)

    def start(self) -> None:
        self.started = time.monotonic()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "siteportal.child", self.role, self.argument],
            stdin=subprocess.PIPE,
            process_group=0,  # Ctrl-C reaches the launcher alone, and a group dies together
        )

    def revive(self) -> None:
        """Start again if it has died, but not in a tight loop."""
        if self.process.poll() is not None and time.monotonic() - self.started > _LEAST_LIFE_S:
            print(f"The {self.role} process stopped. Starting it again.", file=sys.stderr)
            self.kill()
            self.start()

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()


def stop_signal(*also: signal.Signals) -> threading.Event:
    """Is set when this process is asked to stop."""
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT, *also):
        signal.signal(number, lambda *_: stopping.set())
    return stopping


def stop(children: list[Child]) -> None:
    for child in children:
        child.process.terminate()
    deadline = time.monotonic() + _GRACE_S
    for child in children:
        with suppress(subprocess.TimeoutExpired):
            child.process.wait(max(0, deadline - time.monotonic()))
        child.kill()
