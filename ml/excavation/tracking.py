"""Sorts parts into machines, and follows machines and workers from look to look."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import connected_components

from ml.detection import boxes
from ml.detection.boxes import Boxes, Floats
from ml.excavation.classes import MACHINE, PARTS, ROWS

FAINT = 0.15  # enough for a part, where there is a machine
_PLAIN = 0.35
_LOST_AFTER_S = 5
_REMEMBERED_S = 12


@dataclass(frozen=True)
class Look:
    time_s: float
    rows: Floats  # (classes, 5): a box and its score, or zeros for a class that was not seen
    is_stirring: bool  # whether the pixels in those boxes have changed


@dataclass(eq=False)
class Track:
    box: Floats
    looks: deque[Look] = field(default_factory=deque)
    contact: Floats | None = None  # where a machine's arm last reached lowest
    bite: Floats | None = None  # and where that was when it began to dig
    has_moved: bool = False  # a worker, who has been seen upright or arriving

    def add(self, look: Look) -> None:
        self.looks.append(look)
        while self.looks[0].time_s < look.time_s - _REMEMBERED_S:
            self.looks.popleft()

    def since(self, time_s: float) -> list[Look]:
        return [look for look in self.looks if look.time_s >= time_s]


def follow(
    tracks: Sequence[Track], found: Floats, time_s: float
) -> tuple[list[Track], list[Track]]:
    """A track for each box found, in their order, and the others that are still worth keeping."""
    alive = [track for track in tracks if time_s - track.looks[-1].time_s <= _LOST_AFTER_S]
    last = np.array([track.box for track in alive]).reshape(-1, 4)
    overlap = boxes.iou(boxes.grown(found, 0.2), boxes.grown(last, 0.2))
    pairs = zip(*linear_sum_assignment(overlap, maximize=True), strict=True)
    same = {new: alive[old] for new, old in pairs if overlap[new, old] > 0.15}
    seen = [same.get(index) or Track(box) for index, box in enumerate(found)]
    for track, box in zip(seen, found, strict=True):
        track.box = box
    return seen, [track for track in alive if track not in seen]


def machines(found: Boxes, known: Sequence[Track] = ()) -> Floats:
    """A box around each machine, (n, 4). One that is mostly out of view shows only as parts.

    Where a machine has just been, a faint box will do.
    """
    were = np.array([track.box for track in known]).reshape(-1, 4)
    is_there = (found.labels == MACHINE) & (boxes.iou(found.xyxy, were) > 0.4).any(1)
    plain = found[(found.scores >= _PLAIN) | is_there]
    wholes = plain.of([MACHINE]).xyxy  # strongest first
    within = boxes.inside(wholes, wholes)
    wholes = wholes[~np.tril((within > 0.8) | (within.T > 0.8), -1).any(1)]
    parts = plain.of(PARTS)
    strays = parts[~(boxes.inside(parts.xyxy, boxes.grown(wholes, 0.2)) > 0.5).any(1)]
    reach = boxes.grown(strays.xyxy, 0.25)
    count, cluster = connected_components(boxes.shared(reach, reach) > 0) if strays else (0, None)
    groups = [strays[cluster == index] for index in range(count)]
    more = [boxes.around(g.xyxy) for g in groups if len(set(g.labels)) > 1 or g.scores.max() > 0.6]
    return np.array([*wholes, *more]).reshape(-1, 4)


def parts_of(tracks: Sequence[Track], found: Boxes) -> Floats:
    """The best box of each part for each machine, (machines, parts, 5). None is given to two."""
    rows = np.zeros((len(tracks), len(ROWS), 5))
    wholes = np.array([track.box for track in tracks]).reshape(-1, 4)
    before = np.array([t.looks[-1].rows if t.looks else rows[0] for t in tracks]).reshape(
        rows.shape
    )
    found = found[found.scores >= FAINT]
    within = boxes.inside(found.xyxy, boxes.grown(wholes, 0.15))
    fits = found.scores[:, None] * (within > 0.5) * (within + boxes.inside(found.xyxy, wholes))
    steadiness = 1 + boxes.iou(found.xyxy, before[..., :4].reshape(-1, 4))
    for part, label in enumerate(ROWS if tracks else ()):
        its = np.flatnonzero(found.labels == label)
        fit = fits[its] * steadiness[its, part :: len(ROWS)]
        for box, machine in zip(*linear_sum_assignment(fit, maximize=True), strict=True):
            if fit[box, machine] > 0:
                rows[machine, part] = *found.xyxy[its[box]], found.scores[its[box]]
    return rows
