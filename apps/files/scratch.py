"""Room to work in, on the data folder's disk. What a dead process left there is cleared."""

import atexit
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from django.conf import settings
from filelock import FileLock, Timeout


@contextmanager
def folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=_own()[0]) as name:
        yield Path(name)


def clear_abandoned() -> None:
    for each in (settings.DATA_DIR / "scratch").glob("*.lock"):
        with suppress(Timeout), FileLock(each, timeout=0):
            _remove(each)


@cache
def _own() -> tuple[Path, FileLock]:
    """The lock lasts as long as this process."""
    own = settings.DATA_DIR / "scratch" / uuid.uuid4().hex
    (lock := FileLock(own.with_suffix(".lock"), thread_local=False)).acquire()
    own.mkdir()
    atexit.register(_remove, Path(lock.lock_file))
    return own, lock


def _remove(lock: Path) -> None:
    shutil.rmtree(lock.with_suffix(""), ignore_errors=True)
    lock.unlink(missing_ok=True)
