"""The room left on the data folder's disk, and what gives way as it runs out."""

import os
import shutil
from contextlib import suppress

from django.conf import settings

_WARNS_AT_SHARE, _WARNS_AT_SPARES, _WARNS_AT_MOST_SPARES = 0.1, 3, 50
_BALLAST_SHARE = 0.05  # of the spare


def free_bytes() -> int:
    return shutil.disk_usage(settings.DATA_DIR).free


def is_low() -> bool:
    """Under a tenth of the disk, or 3 spares on a small one and 50 on a large one."""
    disk, spare = shutil.disk_usage(settings.DATA_DIR), settings.SPARE_DISK_BYTES
    usual = min(_WARNS_AT_SHARE * disk.total, _WARNS_AT_MOST_SPARES * spare)
    return disk.free < max(usual, _WARNS_AT_SPARES * spare)


def takes(size: int) -> bool:
    return free_bytes() >= size + settings.SPARE_DISK_BYTES


def is_scarce() -> bool:
    """What is left is for the database and for alerts. Live sound and video are not kept."""
    return not settings.S3_URL and free_bytes() < settings.SPARE_DISK_BYTES / 2


def tend_ballast() -> None:
    """A file that is given up when something else fills the disk, so that alerts can be written."""
    ballast, size = settings.DATA_DIR / "ballast", int(_BALLAST_SHARE * settings.SPARE_DISK_BYTES)
    if free_bytes() < size / 2:
        ballast.unlink(missing_ok=True)
    elif takes(size) and not ballast.exists():
        with suppress(OSError):
            ballast.write_bytes(os.urandom(size))  # which no file system can compress
