"""A photo's third dimension. Places in a picture are fractions of its width and height.

Points are in metres, in the camera's axes: x right, y down, z ahead. NaN is unknown.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.spatial import KDTree

from ml.detection.boxes import Floats, Pixels

_QUARTER = np.array([[0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1.0]])


class Depth(Protocol):
    def at(self, places: Floats) -> Floats:
        """(n, 2) -> (n, 3)"""

    def every(self) -> tuple[Floats, Floats]:
        """The places that are known, and their points."""


@dataclass(frozen=True)
class DepthImage:
    ahead_m: Floats  # (height, width), at any resolution
    focal: Floats  # (2,)
    centre: Floats  # (2,)

    def at(self, places: Floats) -> Floats:
        size = self.ahead_m.shape[::-1]
        x, y = (places * size).astype(int).clip(0, np.subtract(size, 1)).T
        is_inside = ((places >= 0) & (places <= 1)).all(1)
        rays = np.column_stack([(places - self.centre) / self.focal, np.ones(len(places))])
        return rays * np.where(is_inside, self.ahead_m[y, x], np.nan)[:, None]

    def every(self) -> tuple[Floats, Floats]:
        y, x = np.nonzero(np.isfinite(self.ahead_m))
        places = (np.column_stack([x, y]) + 0.5) / self.ahead_m.shape[::-1]
        return places, self.at(places)

    def place_of(self, points: Floats) -> Floats:
        return points[:, :2] / points[:, 2:].clip(1e-6) * self.focal + self.centre


@dataclass(frozen=True)
class PointTable:
    """The paper's rows of (x, y, z, U, V)."""

    places: Floats
    points: Floats

    def at(self, places: Floats) -> Floats:
        tree, reach = self._index
        far, nearest = tree.query(places)
        return np.where(far[:, None] <= reach, self.points[nearest], np.nan)

    def every(self) -> tuple[Floats, Floats]:
        return self.places, self.points

    @cached_property
    def _index(self) -> tuple[KDTree, float]:
        """A row speaks for the picture about as far as the next row."""
        tree, some = KDTree(self.places), self.places[:: len(self.places) // 500 + 1]
        return tree, min(float(np.median(tree.query(some, 5)[0][:, -1])), 0.03)


@dataclass(frozen=True)
class View:
    name: str
    pixels: Pixels
    scale: float = 1  # the file's pixels to one of these
    depth: Depth | None = None
    pose: Floats | None = None  # (4, 4), from the camera's axes to the scan's

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    def in_scan(self, points: Floats) -> Floats:
        return points if self.pose is None else points @ self.pose[:3, :3].T + self.pose[:3, 3]


def upright(name: str, pixels: Pixels, scale: float, depth: DepthImage, pose: Floats) -> View:
    """A phone stores its frames as its sensor lies, however it was held. The scan's y is up."""
    right, down = pose[1, :2]
    for _ in range(round(np.arctan2(right, -down) / (np.pi / 2)) % 4):
        centre = np.array([depth.centre[1], 1 - depth.centre[0]])
        depth = DepthImage(np.rot90(depth.ahead_m), depth.focal[::-1], centre)
        pixels, pose = np.rot90(pixels), pose @ _QUARTER
    return View(name, np.ascontiguousarray(pixels), scale, depth, pose)
