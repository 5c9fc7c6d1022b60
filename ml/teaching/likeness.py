"""A few numbers for each example, which lie close together for examples that are alike."""

import cv2
import numpy as np
from scipy.signal import welch

from ml.detection.boxes import Floats, Pixels
from ml.media.audio import Samples
from ml.teaching import strips


def of_sound(samples: Samples) -> list[float]:
    """The colour of its louder moments, and how much each band swings. Level does not matter."""
    levels = strips.bands(samples)
    loud = levels[levels.max(1) >= np.quantile(levels.max(1), 0.8)].mean(0)
    swings = np.abs(np.diff(levels, axis=0, prepend=levels[:1])).mean(0)
    return _listed(np.r_[loud - loud.mean(), 2 * levels.std(0), 4 * swings] / 10)


def of_movement(values: Floats, rate_hz: float) -> list[float]:
    """How much it moves at each pace, whichever way round it is worn."""
    steady = np.nan_to_num(values - np.nanmedian(values, 0))
    paces_hz, power = welch(steady, rate_hz, nperseg=min(len(steady), int(4 * rate_hz) + 1), axis=0)
    return _listed(np.log(np.interp(np.geomspace(0.3, 10, 16), paces_hz, power.sum(1)) + 1e-6))


def of_picture(pixels: Pixels) -> list[float]:
    """Its colours, and the directions of its edges in each ninth."""
    small = cv2.resize(pixels, (48, 48), interpolation=cv2.INTER_AREA)
    colours = cv2.calcHist([small], [0, 1, 2], None, [4] * 3, [0, 256] * 3).ravel()
    edges = np.gradient(small.mean(2))
    turns = (np.arctan2(*edges) % np.pi * 4 / np.pi).astype(int) % 4
    ninths = np.add.outer(np.arange(48) // 16 * 3, np.arange(48) // 16)
    shapes = np.bincount((4 * ninths + turns).ravel(), np.hypot(*edges).ravel() + 1e-6, 36)
    return _listed(np.sqrt(np.r_[colours / colours.sum(), shapes / shapes.sum()]))


def _listed(numbers: Floats) -> list[float]:
    return [round(x, 3) for x in np.nan_to_num(numbers).tolist()]
