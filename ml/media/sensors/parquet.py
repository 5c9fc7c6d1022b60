"""Tries a Parquet file in a process of its own, under a cap on memory.

A page is unpacked whole, a few kB of it can hold gigabytes, and the file's own sizes may lie.
"""

import os
import resource
import subprocess
import sys
from pathlib import Path

from ml.errors import BadInputError

_MOST_GB = 1.5


def check(path: Path, name: str) -> None:
    command, env = [sys.executable, "-P", "-m", __name__, str(path)], {"POLARS_MAX_THREADS": "1"}
    done = subprocess.run(command, env=os.environ | env, capture_output=True)
    if done.returncode < 0:  # any other fault is for the reader to name
        raise BadInputError(
            f"{name} takes over {_MOST_GB} GB to unpack. Save it in smaller pages, or as CSV."
        )


if __name__ == "__main__":
    import polars as pl

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_DATA, (int(_MOST_GB * 2**30),) * 2)
    pl.scan_parquet(sys.argv[1], glob=False).select(pl.all().hash().max()).collect(
        engine="streaming"
    )
