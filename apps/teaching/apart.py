"""Runs `ml.teaching.run` for a job, so that a worker holds no torch and Cancel ends it at once."""

import json
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

import psutil

from apps.jobs.leases import Lease
from ml.errors import BadInputError

_BEAT_S = 1


def run(
    lease: Lease,
    *arguments: object,
    share_of: Callable[[str, float], float] | None = None,
    limit_s: float = 6 * 3600,
) -> Any:
    """`share_of` turns a stage's share into the job's."""
    command = [sys.executable, "-P", "-m", "ml.teaching.run", *map(str, arguments)]
    said, deadline = deque(["{}"], maxlen=1), time.monotonic() + limit_s
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
    ) as process:
        lines = (line for line in process.stdout or () if line.startswith("{"))
        (listener := threading.Thread(target=said.extend, args=[lines])).start()
        try:
            while listener.is_alive():
                listener.join(_BEAT_S)
                last = json.loads(said[0])
                lease.report(
                    share_of(last["stage"], last["share"]) if share_of and "stage" in last else None
                )
                if time.monotonic() > deadline:
                    raise BadInputError("It took far too long, and was stopped.")
        finally:
            if listener.is_alive():
                for each in psutil.Process(process.pid).children(recursive=True):
                    each.terminate()
                process.kill()
                listener.join()
    last = json.loads(said[0])
    if "error" in last:
        raise BadInputError(last["error"])
    if process.returncode < 0:
        raise BadInputError("It was stopped from outside. The machine may be short of memory.")
    return last["result"]
