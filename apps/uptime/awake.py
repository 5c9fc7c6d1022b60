"""Keeps the computer from sleeping while something is being watched."""

import subprocess
import sys
import time

from apps.uptime import downtime
from apps.uptime.models import Portal

# Each holds its lock while `cat` runs, which is until this process closes the pipe or dies.
_WHY = ["--who=SitePortal", "--why=It is watching a site"]
_COMMANDS = {
    "linux": [
        ["systemd-inhibit", "--what=sleep:idle:handle-lid-switch", *_WHY, "cat"],
        ["systemd-inhibit", "--what=idle", *_WHY, "cat"],  # all that some accounts may hold
    ],
    "darwin": [["caffeinate", "-is", "cat"]],
}
_AGAIN_S = 300


class Lock:
    def __init__(self) -> None:
        self.holder: subprocess.Popen[str] | None = None
        self.tried_ts = 0.0

    def review(self) -> None:
        is_held = bool(self.holder and self.holder.poll() is None)
        if not downtime.watchers(time.time()).exists():
            if self.holder:
                self.holder.communicate()
            self.holder, self.tried_ts = None, 0
        elif not is_held and time.time() - self.tried_ts >= _AGAIN_S:
            self.tried_ts = time.time()
            Portal.note(awake=self._take()[:400])

    def _take(self) -> str:
        """Returns why the computer may still sleep, or nothing."""
        problems: list[str] = []
        for command in _COMMANDS.get(sys.platform, []):
            try:
                self.holder = subprocess.Popen(
                    command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True
                )
                self.holder.wait(1)
            except FileNotFoundError:
                return f"This computer has no {command[0]}."
            except subprocess.TimeoutExpired:
                return "Closing the lid can still put it to sleep." if problems else ""
            problems.append(f"{command[0]} said: {self.holder.communicate()[1].strip()}")
            self.holder = None
        return problems[0] if problems else "This system has no way to do that."
