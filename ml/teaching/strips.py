"""The picture that lies under a timeline: a spectrogram, or traces."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from ml.detection.boxes import Floats, Pixels
from ml.media.audio import SAMPLE_RATE_HZ, Samples
from ml.sound import features

_HEIGHT_PX, _WIDTHS_PX, _PX_A_SECOND = 192, (1200, 16_000), 40
_EDGES = np.unique(np.geomspace(3, 470, 64).astype(int))  # bins, from 50 Hz to 7.3 kHz
_BLOCK = 60 * SAMPLE_RATE_HZ
_INKS = ((86, 180, 233), (230, 159, 0), (0, 190, 140), (204, 121, 167))


def bands(samples: Samples) -> NDArray[np.float32]:
    """In dB: (frames, bands), at 50 frames a second."""
    blocks = (samples[at : at + _BLOCK] for at in range(0, len(samples), _BLOCK))
    powers = [np.add.reduceat(features.power_spectra(each), _EDGES, 1)[:, :-1] for each in blocks]
    return 10 * np.log10(np.concatenate(powers)[: len(samples) // features.HOP + 1] + 1e-9)


def spectrogram(samples: Samples) -> Pixels:
    levels = bands(samples)
    shades = ((levels - np.quantile(levels, 0.999) + 60) * 255 / 60).clip(0, 255).astype(np.uint8)
    size = _width_px(len(samples) / SAMPLE_RATE_HZ), _HEIGHT_PX
    shown = cv2.resize(shades.T[::-1], size, interpolation=cv2.INTER_AREA)
    return cv2.applyColorMap(shown, cv2.COLORMAP_MAGMA)[..., ::-1]


def traces(times_s: Floats, lines: Sequence[Floats], duration_s: float) -> Pixels:
    """On one scale, upward. A gap, or NaN, stays blank."""
    picture = np.full((_HEIGHT_PX, _width_px(duration_s), 3), 20, np.uint8)
    known = np.concatenate([line[np.isfinite(line)] for line in lines])
    low, high = np.quantile(known, (0.002, 0.998)) if len(known) else (0, 1)
    across = times_s / duration_s * picture.shape[1]
    for number, line in enumerate(lines):
        down = (0.95 - 0.9 * (line - low) / (high - low + 1e-6)) * _HEIGHT_PX
        at = np.flatnonzero(np.isfinite(line))
        points = np.column_stack([across[at], down[at].clip(0, _HEIGHT_PX)]).astype(np.int32)
        runs = np.split(points, np.flatnonzero(np.diff(times_s[at]) > 1) + 1)
        cv2.polylines(picture, runs, False, _INKS[number % len(_INKS)], 1, cv2.LINE_AA)
    return picture


def _width_px(duration_s: float) -> int:
    return int(np.clip(duration_s * _PX_A_SECOND, *_WIDTHS_PX))
