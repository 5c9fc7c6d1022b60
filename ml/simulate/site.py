"""A view of a site: where the camera stands, what lies behind, and what is in front of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from ml.detection import boxes
from ml.detection.boxes import Boxes, Floats, Pixels
from ml.excavation.classes import MACHINE, PARTS
from ml.simulate import figures, machines, raster
from ml.simulate.raster import Camera, Light, Paint
from ml.simulate.solids import Mesh, frame

_SOILS = [(150, 115, 80), (175, 150, 115), (120, 105, 90), (165, 160, 150), (160, 100, 55)]
_LEAST_PIXELS = 14  # of a part, for it to have a box


@dataclass(frozen=True)
class Actor:
    """A machine (label `excavator`, its parts numbered from 0), a worker, or clutter (no label)."""

    mesh: Mesh
    paint: Paint
    label: str = ""


def camera(
    rng: Generator, size: tuple[int, int], target: Floats, span_m: float, tilt: float
) -> Camera:
    """From any side, looking down by `tilt`, with `span_m` across the picture at the target."""
    focal, bearing = rng.uniform(0.8, 2.0), rng.uniform(0, 2 * np.pi)
    focal = max(focal, 9 / span_m)  # a close-up is zoomed, not taken from within the arm's reach
    away = np.array([np.cos(bearing) * np.cos(tilt), np.sin(bearing) * np.cos(tilt), np.sin(tilt)])
    return Camera(target + away * focal * span_m, target, focal, size)


def light(rng: Generator, backdrop: Pixels) -> Light:
    bearing, height = rng.uniform(0, 2 * np.pi), rng.uniform(0.6, 1.4)
    sun = np.array([np.cos(bearing), np.sin(bearing), np.tan(height)]) * np.cos(height)
    soil = backdrop[len(backdrop) // 2 :: 8, ::8].mean((0, 1))
    return Light(sun, rng.uniform(0, 0.8), soil)


def ground(rng: Generator, size: tuple[int, int]) -> Pixels:
    """Bare earth, with humps, ruts and stones."""
    width, height = size
    relief = np.zeros((height, width), np.float32)
    for cells in (3, 7, 18, 45, 110, 260):
        bumps = rng.standard_normal((int(cells * rng.uniform(0.7, 1.6)), cells), np.float32)
        relief += cv2.resize(bumps, size, interpolation=cv2.INTER_CUBIC) * rng.uniform(0.02, 0.09)
    for _ in range(rng.integers(8)):
        start, end = (rng.uniform(-0.3, 1.3, (2, 2)) * size).astype(int).tolist()
        rut = cv2.line(
            np.zeros_like(relief), start, end, (rng.normal(0, 0.12),), int(rng.integers(2, 9))
        )
        relief += cv2.blur(rut, (3, 3))
    soil = np.array(_SOILS[rng.integers(len(_SOILS))]) * rng.uniform(0.6, 1.25)
    return ((1 + relief[..., None]) * soil.astype(np.float32)).clip(0, 255).astype(np.uint8)


def clutter(rng: Generator, count: int, nearest_m: float, farthest_m: float) -> list[Actor]:
    return [
        Actor(
            figures.clutter(rng).placed(somewhere(rng, nearest_m, farthest_m)), machines.paint(rng)
        )
        for _ in range(count)
    ]


def somewhere(rng: Generator, nearest_m: float, farthest_m: float) -> Floats:
    spot = frame(yaw=rng.uniform(0, 2 * np.pi)) @ frame((rng.uniform(nearest_m, farthest_m), 0, 0))
    return spot @ frame(yaw=rng.uniform(0, 2 * np.pi))


def drawn(
    actors: Sequence[Actor], backdrop: Pixels, view: Camera, lit: Light, floor_m: float
) -> Pixels:
    things = [(actor.mesh, actor.paint) for actor in actors]
    return raster.draw(backdrop, things, view, lit, floor_m) if things else backdrop.copy()


def truth(actors: Sequence[Actor], view: Camera, floor_m: float) -> Boxes:
    """Boxes around what can be seen of each worker, each machine and each of its parts."""
    if not actors:
        return Boxes()
    slots, meshes = machines.SLOTS, []
    for index, actor in enumerate(actors):
        parts = np.maximum(actor.mesh.parts, 0) + index * slots
        meshes.append(Mesh(**vars(actor.mesh) | {"parts": parts}))
    xyxy, shown = raster.visible_boxes(meshes, view, len(actors) * slots, floor_m)
    found = []
    for actor, its, is_seen in zip(
        actors, xyxy.reshape(-1, slots, 4), shown.reshape(-1, slots) >= _LEAST_PIXELS, strict=True
    ):
        if actor.label and is_seen.any():
            found.append(Boxes.certain(boxes.around(its[is_seen]), [actor.label]))
        if actor.label == MACHINE:
            seen = np.flatnonzero(is_seen[: len(PARTS)])
            found.append(Boxes.certain(its[seen], [PARTS[part] for part in seen]))
    return boxes.joined(found)
