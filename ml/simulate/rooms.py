"""A room with tools on its floor, scanned as 3D Scanner App would export it.

It is built in decimetres, with z upward. What is written is in metres, with y upward.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from ml.detection.boxes import Floats, Pixels
from ml.media import pictures
from ml.simulate import floors, raster, site, tools
from ml.simulate.raster import Camera
from ml.simulate.solids import frame

_HALF, _TEXTURE_PX, _DEPTH_PX = np.array([24.0, 18.0]), 1400, (256, 192)
_FOCAL, _HEIGHT = 0.75, 13.0
_TO_SCAN = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])


@dataclass(frozen=True)
class Lying:
    label: str
    position_m: Floats  # the middle of what showed of it, over the frames that showed it all


def write_scan(
    folder: Path,
    seed: int,
    labels: Sequence[str],
    frames: int = 24,
    size: tuple[int, int] = (960, 720),
    floor: Pixels | None = None,
) -> list[Lying]:
    """Somebody walks round the room, looking in and down. Depth and poses have a phone's noise."""
    rng = np.random.default_rng(seed)
    texture = floors.floor(rng, (_TEXTURE_PX,) * 2) if floor is None else floor
    count = len(labels) + 3
    turns = (rng.permutation(count) + rng.uniform(-0.15, 0.15, count)) * 2 * np.pi / count
    spots = np.column_stack([np.cos(turns), np.sin(turns)]) * rng.uniform(6, 10, (count, 1))
    shapes = [tools.tool(rng, label) for label in labels] + [tools.oddment(rng) for _ in range(3)]
    things = [each.placed(frame((*spot, 0))) for each, spot in zip(shapes, spots, strict=True)]
    painted = [(each, tools.paint(rng, at < len(labels))) for at, each in enumerate(things)]
    light, seen = site.light(rng, texture), [list[Floats]() for _ in labels]
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(frames):
        view = _camera(rng, number / min(frames, 40), size)
        rays = _rays(view)
        behind, ahead = _room(view, rays, texture)
        nearer, owners = raster.depths(things, view)
        ahead = np.minimum(ahead, nearer)
        for index, its in enumerate(seen):
            mask = owners == index
            if mask.sum() > 200 and mask.sum() == mask[1:-1, 1:-1].sum():
                its.append(view.position + (rays[mask] * ahead[mask, None]).mean(0))
        _write(rng, folder, number, view, raster.draw(behind, painted, view, light, -1), ahead / 10)
    pairs = zip(labels, seen, strict=True)
    return [Lying(label, _TO_SCAN @ np.mean(its, 0) / 10) for label, its in pairs if its]


def _camera(rng: Generator, share: float, size: tuple[int, int]) -> Camera:
    turn = 2 * np.pi * share
    at = np.array([17 * np.cos(turn), 14 * np.sin(turn), _HEIGHT]) + rng.normal(0, 0.4, 3)
    target = np.array([*(rng.normal(0, 1.5, 2) + 0.35 * at[:2]), 0])
    return Camera(at, target, _FOCAL, size)


def _rays(view: Camera) -> Floats:
    """(height, width, 3), each a unit ahead of the camera"""
    x, y = (
        (np.arange(n, dtype=np.float32) + 0.5 - n / 2) / (_FOCAL * view.size[0]) for n in view.size
    )
    right, down, ahead = view.axes.astype(np.float32)
    return x[None, :, None] * right + y[:, None, None] * down + ahead


def _room(view: Camera, rays: Floats, texture: Pixels) -> tuple[Pixels, Floats]:
    """The empty room's picture and depth."""
    with np.errstate(divide="ignore"):
        to_walls = (np.copysign(_HALF, rays[..., :2]) - view.position[:2]) / rays[..., :2]
        to_floor = np.where(rays[..., 2] < 0, -view.position[2] / rays[..., 2], np.inf)
    ahead = np.minimum(to_floor, np.minimum(to_walls[..., 0], to_walls[..., 1]))
    spots = (view.position[:2] + rays[..., :2] * ahead[..., None] + _HALF[0]) * _TEXTURE_PX / 48
    pixels = cv2.remap(
        texture, spots.astype(np.float32), None, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT
    )
    is_wall = ahead < to_floor
    pixels[is_wall] = np.where(
        to_walls[is_wall].argmin(1)[:, None], (205, 200, 190), (180, 176, 168)
    )
    return pixels, ahead


def _write(
    rng: Generator, folder: Path, number: int, view: Camera, pixels: Pixels, ahead_m: Floats
) -> None:
    coarse = cv2.resize(ahead_m.astype(np.float32), _DEPTH_PX, interpolation=cv2.INTER_AREA)
    noisy = coarse * rng.normal(1, 0.002) + rng.normal(0, 0.003 + 0.003 * coarse)
    pose, focal = np.eye(4), _FOCAL * view.size[0]
    shake = cv2.Rodrigues(rng.normal(0, 0.001, 3))[0]
    pose[:3, :3] = shake @ _TO_SCAN @ view.axes.T * (1, -1, -1)
    pose[:3, 3] = _TO_SCAN @ view.position / 10 + rng.normal(0, 0.003, 3)
    lens = [focal, 0, view.size[0] / 2 - 0.5, 0, focal, view.size[1] / 2 - 0.5, 0, 0, 1]
    about = {"intrinsics": lens, "cameraPoseARFrame": pose.ravel().tolist()}
    (folder / f"frame_{number:05}.json").write_text(json.dumps(about))
    (folder / f"frame_{number:05}.jpg").write_bytes(pictures.jpeg(pixels))
    cv2.imwrite(str(folder / f"depth_{number:05}.png"), (1000 * noisy).round().astype(np.uint16))
