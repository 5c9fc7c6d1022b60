"""Sightings of one thing, across a scan's frames, become one pin."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.distance import cdist

from ml.detection import boxes
from ml.detection.boxes import Floats
from ml.media.depth import DepthImage
from ml.tools.classes import PERSON, kind
from ml.tools.finding import Tool

RANGE_M = 3.5  # farther than this, a hand tool is too small to be found
_WITNESSES = 3  # a pin's score is the mean of at least so many of its best sightings
_LINES_MEET_M = 0.15


@dataclass(frozen=True)
class Sighting:
    frame: int
    tool: Tool
    position: Floats | None = None  # in the scan's axes
    length_m: float = 0
    range_m: float = 0
    is_cut: bool = False  # by the picture's edge, which shifts its middle

    @property
    def weight(self) -> float:
        return self.tool.score**2 / max(self.range_m, 0.7) ** 2 * (0.02 if self.is_cut else 1)


@dataclass(frozen=True)
class Outlook:
    """What one frame could see."""

    pose: Floats
    depth: DepthImage
    size: tuple[int, int]

    def line_to(self, tool: Tool) -> Floats:
        """Points along the way that it looked, for a tool that had no depth."""
        ray = [*(boxes.centres(tool.box) / self.size - self.depth.centre) / self.depth.focal, 1]
        return np.outer(np.arange(0.3, RANGE_M, 0.05), self.pose[:3, :3] @ ray) + self.pose[:3, 3]

    def place_of(self, position: Floats) -> tuple[Floats, Floats]:
        """Where it is in the picture, (1, 2), and in the camera's axes, (1, 3)"""
        point = (position - self.pose[:3, 3])[None] @ self.pose[:3, :3]
        return self.depth.place_of(point), point

    def sees(self, position: Floats) -> bool:
        place, point = self.place_of(position)
        if not (
            point[0, 2] > 0 and np.linalg.norm(point) < RANGE_M and abs(place - 0.5).max() < 0.45
        ):
            return False
        return bool(self.depth.at(place)[0, 2] > point[0, 2] - 0.2)


@dataclass
class Pin:
    sightings: list[Sighting]
    score: float = 0
    position: Floats | None = field(init=False, default=None)

    def __post_init__(self) -> None:
        self.position = self.sightings[0].position

    def add(self, sighting: Sighting) -> None:
        self.sightings.append(sighting)
        if self.position is not None:
            places, weights = self._placed()
            middle = np.average(places, 0, weights)
            # One that lies far from the rest has taken in something else.
            far = np.linalg.norm(places - middle, axis=1)
            self.position = np.average(places, 0, weights / (1 + (far / 0.02) ** 2))

    @property
    def label(self) -> str:
        votes = Counter[str]()
        for each in self.sightings:
            votes[each.tool.label] += round(1e6 * each.weight)
        return votes.most_common(1)[0][0]

    @property
    def best(self) -> Sighting:
        label = self.label
        return max(self.sightings, key=lambda each: (each.tool.label == label, each.weight))

    @property
    def uncertainty_m(self) -> float | None:
        """The scatter of its sightings, and 1% of its distance for the depth sensor."""
        if self.position is None:
            return None
        places, weights = self._placed()
        scatter = np.average(((places - self.position) ** 2).sum(1), weights=weights) ** 0.5
        return float(np.hypot(scatter, 0.01 * self.best.range_m))

    def _placed(self) -> tuple[Floats, Floats]:
        placed = [each for each in self.sightings if each.position is not None]
        return np.array([each.position for each in placed]), np.array([e.weight for e in placed])


def merged(sightings: Sequence[Sighting], outlooks: dict[int, Outlook]) -> list[Pin]:
    """Two things in one frame are never one. Each pin's score says how well its frames agree."""
    pins: list[Pin] = []
    for sighting in sorted(sightings, key=lambda each: (each.position is None, -each.weight)):
        free = [pin for pin in pins if all(s.frame != sighting.frame for s in pin.sightings)]
        costs = [_cost(sighting, pin, outlooks) for pin in free]
        if min(costs, default=1) < 1:
            free[int(np.argmin(costs))].add(sighting)
        else:
            pins.append(Pin([sighting]))
    for pin in pins:
        needed = min(len(outlooks), _WITNESSES)
        if (position := pin.position) is not None and pin.label != PERSON:  # who may walk away
            could = sum(each.sees(position) for each in outlooks.values())
            needed = max(min(needed, max(could, 2)), could // 4)
        pin.score = sum(sorted(each.tool.score for each in pin.sightings)[-needed:]) / needed
    return [pin for pin in pins if not any(_is_an_echo(pin, other) for other in pins)]


def _cost(sighting: Sighting, pin: Pin, outlooks: dict[int, Outlook]) -> float:
    """Under 1 if they may be one thing."""
    label, first, outlook = sighting.tool.label, pin.sightings[0], outlooks[sighting.frame]
    is_alike = kind(label) == kind(first.tool.label)
    if (label == PERSON) != (first.tool.label == PERSON):
        return 1
    if pin.position is None:
        line = outlook.line_to(sighting.tool)
        gaps = (cdist(line, outlooks[s.frame].line_to(s.tool)).min() for s in pin.sightings[:3])
        return 0.5 + max(gaps) / (2 * _LINES_MEET_M) if is_alike else 1
    if sighting.position is None:
        place, box = outlook.place_of(pin.position)[0][0] * outlook.size, sighting.tool.box
        return 0.5 if is_alike and ((box[:2] < place) & (place < box[2:])).all() else 1
    reach_m = 0.7 if label == PERSON else 0.04 + (0.55 if sighting.is_cut else 0.3) * first.length_m
    far_m = float(np.linalg.norm(sighting.position - pin.position))
    return far_m / reach_m * (1 if is_alike else 1.4)


def _is_an_echo(pin: Pin, other: Pin) -> bool:
    """Part of a surer pin's tool, which no more than one frame took for a second thing."""
    if other.score <= pin.score or pin.position is None or other.position is None:
        return False
    if np.linalg.norm(pin.position - other.position) > 0.5 * other.best.length_m:
        return False
    frames = {each.frame for each in pin.sightings}
    is_its_own = kind(pin.label) != kind(other.label) and len(frames) >= _WITNESSES
    if is_its_own or (other.label == PERSON) != (pin.label == PERSON):
        return False
    return len(frames & {each.frame for each in other.sightings}) < min(2, len(frames))
