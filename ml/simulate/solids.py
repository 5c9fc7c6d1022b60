"""Triangle meshes, and the few shapes that machines, people and clutter are built from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import ConvexHull

from ml.detection.boxes import Floats

NO_PART = -1
_SIDES = 8


class Coat(IntEnum):
    """A row of a palette. People wear them as vest, sleeves, trousers, boots, skin and helmet."""

    BODY = 0
    ARM = 1
    TRIM = 2
    DARK = 3
    GLASS = 4
    STEEL = 5
    TOOL = 6


@dataclass(frozen=True)
class Mesh:
    vertices: Floats  # (n, 3), in metres, z upward
    grain: Floats  # (n, 3): where each vertex is in the texture, which so moves with it
    faces: NDArray[np.integer]  # (m, 3)
    coats: NDArray[np.integer]  # (m,)
    parts: NDArray[np.integer]  # (m,): which box each face counts towards, or NO_PART

    def placed(self, matrix: Floats) -> Mesh:
        return replace(self, vertices=moved(self.vertices, matrix))

    def counted_as(self, part: int) -> Mesh:
        return replace(self, parts=np.full(len(self.faces), part))


def mesh(vertices: Floats, faces: NDArray[np.integer], coat: int) -> Mesh:
    return Mesh(vertices, vertices, faces, np.full(len(faces), coat), np.full(len(faces), NO_PART))


def together(meshes: Iterable[Mesh]) -> Mesh:
    each = list(meshes)
    firsts = np.cumsum([0] + [len(one.vertices) for one in each])
    return Mesh(
        np.concatenate([one.vertices for one in each]),
        np.concatenate([one.grain for one in each]),
        np.concatenate([one.faces + first for one, first in zip(each, firsts, strict=False)]),
        np.concatenate([one.coats for one in each]),
        np.concatenate([one.parts for one in each]),
    )


def frame(at: ArrayLike = (0, 0, 0), pitch: float = 0, yaw: float = 0) -> Floats:
    """Turn about y (z towards x), then about z, then move to `at`: (4, 4)"""
    sin, cos, east, north = np.sin(pitch), np.cos(pitch), np.cos(yaw), np.sin(yaw)
    x, y, z = np.asarray(at)
    return np.array(
        [
            [east * cos, -north, east * sin, x],
            [north * cos, east, north * sin, y],
            [-sin, 0, cos, z],
            [0, 0, 0, 1],
        ]
    )


def moved(points: ArrayLike, matrix: Floats) -> Floats:
    return np.asarray(points) @ matrix[:3, :3].T + matrix[:3, 3]


def slab(outline: Sequence[tuple[float, float]], y1: float, y2: float, coat: int) -> Mesh:
    """A convex outline in x and z, given width."""
    points = np.array([(x, y, z) for x, z in outline for y in (y1, y2)], float)
    return mesh(points, ConvexHull(points).simplices, coat)


def block(low: Sequence[float], high: Sequence[float], coat: int) -> Mesh:
    outline = [(x, z) for x in (low[0], high[0]) for z in (low[2], high[2])]
    return slab(outline, low[1], high[1], coat)


def _tube() -> tuple[Floats, NDArray[np.integer]]:
    turn = np.linspace(0, 2 * np.pi, _SIDES, endpoint=False)
    points = np.array([(np.cos(angle), np.sin(angle), z) for z in (0, 1) for angle in turn])
    return points, ConvexHull(points).simplices


_TUBE, _TUBE_FACES = _tube()


def rod(start: ArrayLike, end: ArrayLike, radius: float, coat: int, taper: float = 1) -> Mesh:
    x, y, z = np.subtract(end, start)
    length = np.sqrt(x * x + y * y + z * z)
    points = _TUBE * (radius, radius, length)
    points[_SIDES:, :2] *= taper
    lying = frame(start, np.arctan2(np.hypot(x, y), z), np.arctan2(y, x))
    return mesh(points, _TUBE_FACES, coat).placed(lying)
