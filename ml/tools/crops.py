"""The picture of one box, as the classifier takes it, and its answers back in the photo."""

import cv2
import numpy as np

from ml.detection import boxes, samples
from ml.detection.boxes import Floats, Pixels

SIDE_PX = 224
MARGIN = 0.12  # of the box, on each side


def matrix(box: Floats, side_px: int = SIDE_PX) -> Floats:
    """From the photo's pixels to the crop's: (2, 3)"""
    wide = boxes.grown(box, MARGIN)
    scale = side_px / boxes.sizes(wide).clip(1)
    return np.column_stack([np.diag(scale), (0.5 - wide[:2]) * scale - 0.5])


def cut(pixels: Pixels, box: Floats) -> Pixels:
    if (shrink := SIDE_PX / float(boxes.sizes(box).max())) < 0.6:  # warping alone would alias
        x1, y1, x2, y2 = boxes.grown(box, 2 * MARGIN).clip(0).astype(int)
        pixels = samples.resized(pixels[y1:y2, x1:x2], shrink)
        box = (box - (x1, y1) * 2) * shrink
    return cv2.warpAffine(pixels, matrix(box), (SIDE_PX, SIDE_PX), borderValue=(114, 114, 114))


def restored(square: np.ndarray, box: Floats, size: tuple[int, int]) -> Floats:
    """A map of the crop, at any resolution, over a picture of that width and height. 0 outside."""
    square = cv2.resize(square.astype(np.float32), (SIDE_PX, SIDE_PX))
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    return np.asarray(cv2.warpAffine(square, matrix(box), size, flags=flags), np.float32)


def places(box: Floats, side: int) -> Floats:
    """Where in the photo each cell of a map of the crop lies: (side, side, 2)"""
    wide, steps = boxes.grown(box, MARGIN), (np.arange(side) + 0.5) / side
    return np.stack(np.meshgrid(steps, steps), -1) * boxes.sizes(wide) + wide[:2]


def at(square: Floats, box: Floats, where: Floats) -> Floats:
    """A map of the crop, at (n, 2) places in the photo. 0 outside."""
    wide = boxes.grown(box, MARGIN)
    cells = np.floor((where - wide[:2]) / boxes.sizes(wide) * len(square)).astype(int)
    x, y = cells.clip(0, len(square) - 1).T
    return square[y, x] * ((cells >= 0) & (cells < len(square))).all(1)
