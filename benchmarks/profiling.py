"""Where one of the bench's pipelines spends its time: `make profile ARGS=sound`."""

import cProfile
import pstats
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from ml.bench import trial

ROOT, LEAST = Path(__file__).parents[1], 0.04


@contextmanager
def profiled() -> Iterator[None]:
    """Prints the share of each library, then of each of our functions with all that it calls."""
    with cProfile.Profile() as profile:
        yield
    stats, libraries, functions = pstats.Stats(profile), Counter[str](), Counter[str]()
    for (file, _, name), (*_, own_s, whole_s, callers) in stats.stats.items():
        # A compiled function has no file, so it counts with whoever called it.
        for (at, *_), (*_, spent_s, _) in callers.items() if file == "~" else ():
            libraries[library(at)] += spent_s
        if file != "~":
            libraries[library(file)] += own_s
        if library(file) == "ours":
            functions[f"{Path(file).relative_to(ROOT)} {name}"] += whole_s
    for spent in (libraries, functions):
        for name, seconds in spent.most_common():
            if seconds >= LEAST * stats.total_tt:
                print(f"{seconds / stats.total_tt:6.0%}  {name}")


def library(file: str) -> str:
    if installed := file.partition("site-packages/")[2]:
        return installed.split("/")[0]
    return "ours" if file.startswith(str(ROOT)) else "Python"


if __name__ == "__main__":
    module, minutes, more = trial.CASES[sys.argv[1]]
    case = import_module(f"ml.bench.{module}")
    with tempfile.TemporaryDirectory() as folder:
        work, pipeline = case.record(Path(folder), minutes, **more), case.load(Path(folder))
        pipeline(work.warm_up)
        with profiled():
            for each in work.inputs:
                pipeline(each)
