"""Floors seen from above: concrete, boards or tiles."""

import cv2
import numpy as np
from numpy.random import Generator

from ml.detection.boxes import Pixels
from ml.simulate import site


def floor(rng: Generator, size: tuple[int, int]) -> Pixels:
    ground = site.ground(rng, size).astype(np.float32)
    rough = 1 + (ground / ground.mean((0, 1)) - 1) * rng.uniform(0.1, 1)
    colours = rng.uniform(50, 235, (2, 1)) * rng.normal(1, rng.choice((0.03, 0.15)), (2, 3))
    pattern = np.zeros(size[::-1], np.uint8)
    if rng.random() < 0.5:
        turn, cells = (
            rng.uniform(0, np.pi),
            rng.uniform(18, 120) * np.array([1, rng.choice((1, 6))]),
        )
        y, x = np.ogrid[: size[1], : size[0]]
        along = (x * np.cos(turn) + y * np.sin(turn)) / cells[0]
        across = (y * np.cos(turn) - x * np.sin(turn)) / cells[1]
        is_joint = (along % 1 < 0.04) | (across % 1 < 0.04 * cells[0] / cells[1])
        is_other = (np.floor(along) + np.floor(across)) % 2 if rng.random() < 0.4 else is_joint
        pattern = is_other.astype(np.uint8)
    return cv2.blur(
        (colours.astype(np.float32)[pattern] * rough).clip(0, 255).astype(np.uint8), (2, 2)
    )
