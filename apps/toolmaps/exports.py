"""A scan as CSV, as PLY and as a PDF sheet."""

import io
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from apps.toolmaps import hazards, wording
from apps.toolmaps.models import Pin, Scan
from apps.web import typesetting
from apps.web.templatetags.ui import when
from apps.web.times import iso
from ml.media import pictures

_TEMPLATE = Path(__file__).with_name("sheet.typ")
_COLOUR = [(name, "u1") for name in ("red", "green", "blue")]
_PLY = np.dtype([*((axis, "<f8") for axis in "xyz"), *_COLOUR, ("pin", "<u4")])
_MARKER = (255, 0, 255)
_AT_ONCE, _MOST_PHOTOS = 100_000, 60


def rows(points: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """A cloud as it is stored, in plan axes."""
    return np.rec.fromarrays([points, colours], [("at", "<f4", 3), ("colour", "u1", 3)])


def table(scan: Scan) -> list[Sequence[object]]:
    pins = list(scan.pins.select_related("walkway", "assignee"))
    nearest, nowhere = hazards.nearest_tools(pins), ("", "", "")
    lines: list[Sequence[object]] = [
        (
            *("pin", "label", "x_m", "y_m", "z_m", "plan_x_m", "plan_y_m", "height_m"),
            *("uncertainty_m", "found_label", "score", "sightings", "frame", "decision"),
            *("decided_by", "hazard", "walkway", "assignee", "cleared_by", "cleared_at", "note"),
            *("nearest_tool", "nearest_tool_m", "area", "scanned_at", "model"),
        )
    ]
    for pin in pins:
        tool, far_m = nearest.get(pin, (None, None))
        *plan, height = pin.plan_m or nowhere
        lines.append(
            (
                *(pin.number, pin.label, *(pin.position_m or nowhere), *plan),
                "" if scan.floor_m2 is None else height,
                *(wording.uncertainty_m(pin), pin.found_label, pin.score, pin.sightings, pin.frame),
                *(pin.decision, pin.decided_by, wording.hazard(pin), str(pin.walkway or "")),
                *(str(pin.assignee or ""), pin.cleared_by),
                *(pin.cleared_at and iso(pin.cleared_at.timestamp()), pin.note),
                *(tool and tool.number, far_m and round(far_m, 2), scan.recording.place),
                *(iso(scan.recording.extent[0]), scan.model),
            )
        )
    return lines


def ply(scan: Scan) -> Iterator[bytes]:
    """In the scan's own axes, as doubles. Each pin is a point too, with its number."""
    with scan.file("points.npy").local() as path:
        cloud = np.load(path, mmap_mode="r")  # which outlasts the file
    pins = [pin for pin in scan.pins.all() if pin.position_m and not pin.is_rejected]
    header = [
        *("ply", "format binary_little_endian 1.0"),
        f"element vertex {len(cloud) + len(pins)}",
        *(f"comment pin {pin.number} {pin.label}" for pin in pins),
        *(f"property double {axis}" for axis in "xyz"),
        *(f"property uchar {name}" for name, _ in _COLOUR),
        *("property uint pin", "end_header", ""),
    ]

    def packed(points: Any, colours: Any, numbers: Any) -> bytes:
        return np.rec.fromarrays([*points.T, *colours.T, numbers], _PLY).tobytes()

    def parts() -> Iterator[bytes]:
        yield "\n".join(header).encode()
        for start in range(0, len(cloud), _AT_ONCE):
            some = cloud[start : start + _AT_ONCE]
            yield packed(scan.from_plan(some["at"]), some["colour"], np.zeros(len(some)))
        if pins:
            places = np.array([pin.position_m for pin in pins])
            yield packed(places, np.tile(_MARKER, (len(pins), 1)), [pin.number for pin in pins])

    return parts()


def sheet(scan: Scan) -> bytes:
    pins = [pin for pin in scan.pins.select_related("walkway", "assignee") if not pin.is_rejected]
    pins.sort(key=lambda pin: not pin.is_hazard)
    nearest, walkways = hazards.nearest_tools(pins), list(scan.walkways.all())
    shown = [pin for pin in pins if pin.box][:_MOST_PHOTOS]
    files = {f"{pin.number}.jpg": _small(pin) for pin in shown}
    files |= {"plan.png": scan.file("plan.png").read()} if scan.to_plan else {}
    data = {
        "name": str(scan),
        "project": scan.project.name,
        "area": scan.recording.place,
        "scanned": when(scan.recording.start_ts),
        "printed": when(time.time()),
        "about": [wording.search(scan), *scan.notes],
        "extent": scan.extent,
        "walkways": [
            {"name": each.name, "outline": each.outline, "says": wording.walkway(each)}
            for each in walkways
        ],
        "pins": [
            {
                "number": pin.number,
                "title": str(pin),
                "at": pin.plan_m,
                "hazard": wording.hazard(pin),
                "is_hazard": pin.is_hazard,
                "has_photo": pin in shown,
                "lines": list(filter(None, wording.facts(pin, nearest.get(pin)))),
            }
            for pin in pins
        ],
    }
    return typesetting.pdf(_TEMPLATE, data, files, time.time())


def _small(pin: Pin) -> bytes:
    photo = pictures.read(io.BytesIO(pin.picture("photo").read()))
    return pictures.jpeg(pictures.shrunk(photo, 480), 75)
