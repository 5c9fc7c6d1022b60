"""Runs both pipelines on one input, each in a process of its own, on one thread and warmed up.

They take turns on one core, and the quicker goes round again until the slower has finished. So
whatever slows the machine slows both.

A case is a module with `record`, which makes the input, `load`, which gives our pipeline, and
`accuracy`. The module of the same name in `stock` has the other `load`.
"""

import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from ml.errors import BadInputError

# Each name's case, its usual minutes of input, and anything more that its `record` takes.
CASES: dict[str, tuple[str, int, dict[str, Any]]] = {
    "sound": ("sound", 60, {}),
    "excavation": ("camera", 3, {}),
    "shaking": ("camera", 2, {"shake_px": 4}),
    "still": ("camera", 5, {"is_still": True}),
    "steps": ("steps", 1, {}),
    "tools": ("tools", 1, {}),
    "motion": ("motion", 480, {}),
}
SEED = 2027  # which nothing is trained on
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)


@dataclass(frozen=True)
class Work:
    warm_up: Any
    inputs: list[Any]
    truths: list[Any]


def run(name: str, minutes: int | None) -> dict[str, Any]:
    """A stock network with no published weights is timed untrained, and has no accuracy."""
    module, usual, _ = CASES[name]
    case = import_module(f"ml.bench.{module}")
    figures: dict[str, Any] = {"minutes": (minutes := minutes or usual)}
    work, sides = measured(name, minutes, "stock", "ours")
    stock, ours = sides.values()
    for side, its in sides.items():
        is_judged = None not in its["found"]
        figures |= {
            f"{side}_cpu_s": round(its["cpu_s"], 3),
            f"{side}_peak_mb": its["peak_mb"],
            f"{side}_accuracy": round(case.accuracy(work.truths, its["found"]), 3)
            if is_judged
            else None,
        }
    return figures | {
        "ratio": round(stock["cpu_s"] / ours["cpu_s"], 2),
        "memory_ratio": round(stock["peak_mb"] / ours["peak_mb"], 2),
        "accuracy_is": case.accuracy.__doc__,
    }


def measured(name: str, minutes: float, *sides: str) -> tuple[Work, dict[str, dict[str, Any]]]:
    module, _, more = CASES[name]
    modules = {"stock": f"ml.bench.stock.{module}", "ours": f"ml.bench.{module}"}
    with tempfile.TemporaryDirectory() as folder:
        work = import_module(modules["ours"]).record(Path(folder), minutes, **more)
        (Path(folder) / "work").write_bytes(pickle.dumps((work.warm_up, work.inputs)))
        with ThreadPoolExecutor() as threads:
            chosen = [modules[side] for side in sides]
            results = threads.map(partial(_apart, Path(folder), chosen), chosen)
            return work, dict(zip(sides, results, strict=True))


def _apart(folder: Path, modules: list[str], module: str) -> dict[str, Any]:
    others = [each for each in modules if each != module]
    command = [sys.executable, "-P", "-m", __name__, str(folder), module, *others]
    env = os.environ | _ONE_THREAD | {"CUDA_VISIBLE_DEVICES": "-1"}
    if subprocess.run(command, env=env, stdout=subprocess.DEVNULL).returncode:
        for stage in ("ready", "done"):  # so that the other stops
            (folder / f"{module}.{stage}").touch()
        raise BadInputError(f"{module} failed. The cause is printed above.")
    return json.loads((folder / f"{module}.json").read_bytes())


def _timed(folder: Path, module: str, *others: str) -> None:
    def are_all(stage: str) -> bool:
        (folder / f"{module}.{stage}").touch()
        return all((folder / f"{each}.{stage}").exists() for each in others)

    warm_up, inputs = pickle.loads((folder / "work").read_bytes())
    pipeline = import_module(module).load(folder)
    pipeline(warm_up)
    while not are_all("ready"):
        time.sleep(0.05)
    if sys.platform == "linux":
        for thread in Path("/proc/self/task").iterdir():
            os.sched_setaffinity(int(thread.name), {max(os.sched_getaffinity(0))})
    began, rounds = time.process_time(), 1
    result = {"found": list(map(pipeline, inputs)), "peak_mb": _peak_mb()}
    while not are_all("done"):
        rounds += 1
        list(map(pipeline, inputs))
    result["cpu_s"] = (time.process_time() - began) / rounds
    (folder / f"{module}.json").write_text(json.dumps(result))


def _peak_mb() -> int:
    """Linux's own count: `ru_maxrss` would include the parent's memory."""
    if sys.platform == "linux":
        return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) // 1000
    return import_module("resource").getrusage(0).ru_maxrss // 10**6


if __name__ == "__main__":
    _timed(Path(sys.argv[1]), *sys.argv[2:])
