"""Training samples: mosaics of crops, each with a map of where each class is known."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ml.detection import boxes
from ml.detection.boxes import Boxes, Pixels
from ml.detection.datasets import Picture

SIDE_PX = 320
CELL_PX = 8
# What the lack of a box says about a class, in a cell.
IGNORED, UNCHECKED, KNOWN = range(3)

Size = tuple[int, int]
Source = Callable[[Generator, Size], Picture]  # gives a picture of that width and height
_OCTAGON = np.array([(0, 1), (1, 0), (3, 0), (4, 1), (4, 3), (3, 4), (1, 4), (0, 3)]) / 4


@dataclass(frozen=True)
class Sample:
    pixels: Pixels
    boxes: Boxes
    known: NDArray[np.uint8]  # (classes, rows, columns)


def mosaic(
    rng: Generator, source: Source, labels: Sequence[str], families: Sequence[Sequence[str]]
) -> Sample:
    """A family holds classes that can share pixels, as a machine and its parts do."""
    cells = SIDE_PX // CELL_PX
    pixels = np.zeros((SIDE_PX, SIDE_PX, 3), np.uint8)
    known, found = np.zeros((len(labels), cells, cells), np.uint8), []
    for x1, y1, x2, y2 in _tiles(rng):
        tile = source(rng, (x2 - x1, y2 - y1))
        pixels[y1:y2, x1:x2] = weathered(rng, tile.pixels)
        is_kept = tile.boxes.scores > 0
        found.append(tile.boxes[is_kept].of(labels).moved(shift=(x1, y1)))
        _cells(known, (x1, y1, x2, y2))[:] = _known(tile, labels, families)
    return Sample(pixels, boxes.joined(found), known)


def _tiles(rng: Generator) -> list[tuple[int, int, int, int]]:
    x, y = (rng.integers(15, 26, 2) * CELL_PX).tolist()
    end = SIDE_PX
    layouts = [
        [(0, 0, end, end)],
        [(0, 0, end, y), (0, y, end, end)],
        [(0, 0, end, y), (0, y, x, end), (x, y, end, end)],
        [(0, 0, x, y), (x, 0, end, y), (0, y, x, end), (x, y, end, end)],
    ]
    return layouts[rng.choice(len(layouts), p=(0.25, 0.4, 0.2, 0.15))]


def _cells(known: NDArray[np.uint8], box: Iterable[float]) -> NDArray[np.uint8]:
    x1, y1, x2, y2 = (round(edge / CELL_PX) for edge in box)
    return known[:, y1:y2, x1:x2]


def _known(
    tile: Picture, labels: Sequence[str], families: Sequence[Sequence[str]]
) -> NDArray[np.uint8]:
    """Inside a box, other families are known to be absent, and its own may well be there."""
    is_checked = np.array([label in tile.checked for label in labels])
    known = np.empty((len(labels), *(side // CELL_PX for side in tile.pixels.shape[:2])), np.uint8)
    known[:] = np.where(is_checked, KNOWN, UNCHECKED)[:, None, None]
    hidden = []
    for box, label, score in zip(*vars(tile.boxes).values(), strict=True):
        family = next((each for each in families if label in each), (label,))
        is_kin = np.array([each in family for each in labels])
        _cells(known, boxes.grown(box, -0.15))[~is_kin] = KNOWN
        hidden.append((box, is_kin & (~is_checked | ((score == 0) & (np.array(labels) == label)))))
    for box, which in hidden:
        _cells(known, box)[which] = IGNORED
    return known


def crop(
    rng: Generator, picture: Picture, size: Size, scale: float, centre: Sequence[float]
) -> Picture:
    """Turned a little, stretched a little and perhaps mirrored.

    A box that is mostly cut off, or too small to see, stays with a score of 0: neither there nor
    absent.
    """
    pixels, height, width = picture.pixels, *picture.pixels.shape[:2]
    turn, stretch = rng.normal(0, 0.06), np.exp(rng.normal(0, 0.1))
    sin, cos = np.sin(turn), np.cos(turn)
    linear = np.array([[cos, -sin], [sin, cos]]) * (scale * stretch, scale / stretch)
    linear[0] *= rng.choice((-1, 1))
    half = np.minimum(np.divide(size, 2.2 * scale), (width / 2, height / 2))
    middle = np.clip(centre, half, (width, height) - half)
    shift = np.divide(size, 2) - linear @ middle + rng.normal(0, 0.04, 2) * size
    shrink = min(scale * 1.2, 1)  # warping alone would alias
    if shrink < 0.75:
        pixels = cv2.resize(pixels, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    else:
        shrink = 1
    matrix = np.column_stack([linear / shrink, shift])
    fill = rng.integers(40, 220, 3).tolist() if rng.random() < 0.3 else (114, 114, 114)
    warped = cv2.warpAffine(pixels, matrix, size, borderValue=fill)
    xyxy = picture.boxes.xyxy
    outlines = (xyxy[:, None, :2] + _OCTAGON * boxes.sizes(xyxy)[:, None]) @ linear.T + shift
    whole = replace(picture.boxes, xyxy=np.hstack([outlines.min(1), outlines.max(1)]))
    left = whole.clipped(*size)
    share = boxes.areas(left.xyxy) / (boxes.areas(whole.xyxy) + 1e-9)
    sides = boxes.sizes(left.xyxy)
    is_plain = (sides.min(1) > 4) & ((share > 0.35) | (sides.min(1) > 0.35 * min(size)))
    return Picture(warped, replace(left, scores=left.scores * is_plain)[share > 0], picture.checked)


def weathered(rng: Generator, pixels: Pixels) -> Pixels:
    """Other paint, light, haze, lenses and compression."""
    hue = rng.integers(-90, 90) if rng.random() < 0.2 else round(rng.normal(0, 5))
    levels = np.arange(256)
    vivid = 0 if rng.random() < 0.04 else rng.uniform(0.5, 1.35)
    bright = 255 * (levels / 255) ** np.exp(rng.normal(0, 0.25)) * rng.uniform(0.7, 1.15)
    table = np.stack([(levels + hue) % 180, levels * vivid, bright], -1).clip(0, 255)
    hsv = cv2.LUT(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV), table.astype(np.uint8)[None])
    pixels = cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)
    if rng.random() < 0.25:
        haze = rng.uniform(0.1, 0.4)
        pixels = cv2.convertScaleAbs(pixels, alpha=1 - haze, beta=haze * rng.uniform(60, 230))
    if rng.random() < 0.25:
        pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.4, 1.0))
    if rng.random() < 0.3:
        quality = (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 80)))
        pixels = np.asarray(
            cv2.imdecode(cv2.imencode(".jpg", pixels, quality)[1], cv2.IMREAD_COLOR)
        )
    return pixels


def covering(rng: Generator, pixels: Pixels, size: Size) -> Pixels:
    """A part of a photo, mostly from its lower half, that fills the size."""
    full = np.array(pixels.shape[1::-1])
    taken = (np.array(size) * (full / size).min() * rng.uniform(0.55, 1)).astype(int)
    x, y = ((full - taken) * rng.uniform((0, 0.4), 1)).astype(int)
    part = pixels[y : y + taken[1], x : x + taken[0]]
    return cv2.resize(part[:, :: rng.choice((-1, 1))], size, interpolation=cv2.INTER_AREA)


def between(rng: Generator, least: float, most: float) -> float:
    """Evenly on a scale of ratios."""
    return float(np.exp(rng.uniform(np.log(least), np.log(most))))


def resized(pixels: Pixels, scale: float) -> Pixels:
    size = [max(round(side * scale), 1) for side in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)


def squared(pixels: Pixels, side_px: int) -> Pixels:
    return cv2.resize(pixels, (side_px, side_px), interpolation=cv2.INTER_AREA)
