"""Which of a scan's frames are worth searching."""

from collections import Counter

import numpy as np

from ml.media.depth import View
from ml.media.scans import Shot
from ml.tools.pins import RANGE_M

_MOVED_M, _TURNED = 0.12, np.radians(8)  # or a frame shows nothing new
_CELL_M, _ENOUGH_LOOKS, _NEW_SHARE = 0.25, 4, 0.05
_GRID = (np.mgrid[:24, :24].reshape(2, -1).T + 0.5) / 24


def moved(shots: list[Shot]) -> list[int]:
    chosen, last = [], None
    for frame, pose in enumerate(shot.pose for shot in shots):
        if pose is not None and last is not None:
            is_near = np.linalg.norm(pose[:3, 3] - last[:3, 3]) < _MOVED_M
            if is_near and pose[:3, 2] @ last[:3, 2] > np.cos(_TURNED):
                continue
        chosen.append(frame)
        last = pose
    return chosen


class Looks:
    """How often each spot has been searched, from each side and at each distance."""

    def __init__(self) -> None:
        self.counts = Counter[tuple[int, ...]]()

    def add(self, view: View) -> bool:
        """False for one that goes over old ground, which is not counted."""
        if view.pose is None or not view.depth:
            return True
        points = view.depth.at(_GRID)
        points = points[np.linalg.norm(points, axis=1) <= RANGE_M]
        spots, far = view.in_scan(points), np.linalg.norm(points, axis=1).clip(1)
        ways = np.column_stack([spots // _CELL_M, spots > view.pose[:3, 3], np.log(far) // 0.4])
        looks = list(map(tuple, ways.astype(int).tolist()))
        if sum(self.counts[each] < _ENOUGH_LOOKS for each in looks) < _NEW_SHARE * len(looks):
            return False
        self.counts.update(set(looks))
        return True
