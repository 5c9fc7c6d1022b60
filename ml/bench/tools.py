"""From a tool's box, in a simulated room, to its place."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ml import cards
from ml.bench.trial import Work
from ml.media import scans
from ml.simulate import rooms
from ml.tools import finding, locating

_LYING = ("drill", "hammer", "grinder")
_FRAMES_A_MINUTE, _NEAR_M = 12, 0.05


def record(folder: Path, minutes: int) -> Work:
    lying = rooms.write_scan(folder / "room", 4, _LYING, minutes * _FRAMES_A_MINUTE, (640, 480))
    model, views = (
        cards.starter("tools"),
        [x.read() for x in scans.of_folder(folder / "room").shots],
    )
    found = finding.of(model).in_frames([x.pixels for x in views], model.card.thresholds["box"])
    inputs = [
        (view, x.box, x.label) for view, tools in zip(views, found, strict=True) for x in tools
    ]
    return Work(inputs[0], inputs, [each.position_m for each in lying])


def load(_: Path) -> Callable[[Any], Any]:
    finder = finding.of(cards.starter("tools"))

    def place(given: Any) -> list[float]:
        view, box, label = given
        spot = locating.locate(finder.named(view.pixels, box, label), view)
        return view.in_scan(spot.position).tolist() if spot else []

    return place


def accuracy(truths: list[Any], found: list[list[float]]) -> float:
    """The share that are placed within 5 cm of a tool"""
    return sum(any(math.dist(at, x) < _NEAR_M for x in truths) for at in found if at) / len(found)
