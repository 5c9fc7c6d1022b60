"""A camera's latest picture. What was seen in it is in the same file, so the two always match."""

import io
import json
import time
from typing import Any

from PIL import Image

from apps.cameras.models import Camera
from apps.files.places import Place
from ml.detection.boxes import Boxes, Pixels
from ml.media import pictures

_WANTED_FOR_S = 15


def save(
    camera: Camera, pixels: Pixels, taken_ts: float | None, boxes: Boxes | None = None
) -> None:
    seen = {"taken_ts": taken_ts, "boxes": (boxes or Boxes())[:40].listed(3)}
    _place(camera).write(pictures.jpeg(pixels, 75, json.dumps(seen)), is_durable=False)


def exists(camera: Camera) -> bool:
    return _place(camera).exists()


def pixels(camera: Camera) -> Pixels:
    return pictures.read(io.BytesIO(_place(camera).read()))


def latest(camera: Camera) -> tuple[bytes, dict[str, Any]]:
    jpeg = _place(camera).read()
    if abs(time.time() - camera.wanted_ts) > _WANTED_FOR_S / 3:
        Camera.objects.filter(pk=camera.pk).update(wanted_ts=time.time())
    seen = json.loads(Image.open(io.BytesIO(jpeg)).info["comment"])
    return jpeg, seen | {"age_s": seen["taken_ts"] and round(time.time() - seen["taken_ts"], 1)}


def is_wanted(camera: Camera) -> bool:
    """Whether somebody is looking. If not, the disk is spared most of the writing."""
    return time.time() - camera.wanted_ts < _WANTED_FOR_S


def _place(camera: Camera) -> Place:
    return camera.folder / "latest.jpg"
