"""A camera's latest picture. What was seen in it is in the same file, so the two always match."""

import io
import json
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from PIL import Image

from apps.cameras.models import Camera
from ml.detection.boxes import Boxes, Pixels
from ml.media import pictures

_WANTED_FOR_S = 15


def save(
    camera: Camera, pixels: Pixels, taken_ts: float | None, boxes: Boxes | None = None
) -> None:
    seen = {"taken_ts": taken_ts, "boxes": (boxes or Boxes())[:40].listed(3)}
    draft = camera.folder / f"{threading.get_native_id()}.draft"
    draft.write_bytes(pictures.jpeg(pixels, 75, json.dumps(seen)))
    draft.replace(_path(camera))


def exists(camera: Camera) -> bool:
    return _path(camera).exists()


def pixels(camera: Camera) -> Pixels:
    return pictures.read(_path(camera))


def latest(camera: Camera) -> tuple[bytes, dict[str, Any]]:
    jpeg = _path(camera).read_bytes()
    with suppress(OSError):
        (camera.folder / "wanted").touch()
    seen = json.loads(Image.open(io.BytesIO(jpeg)).info["comment"])
    return jpeg, seen | {"age_s": seen["taken_ts"] and round(time.time() - seen["taken_ts"], 1)}


def is_wanted(camera: Camera) -> bool:
    """Whether somebody is looking. If not, the disk is spared most of the writing."""
    with suppress(OSError):
        return time.time() - (camera.folder / "wanted").stat().st_mtime < _WANTED_FOR_S
    return False


def _path(camera: Camera) -> Path:
    return camera.folder / "latest.jpg"
