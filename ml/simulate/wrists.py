"""What an accelerometer on a wrist might read, in g. Its x axis points to the hand."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

# The forearm's angle from straight down, then its swing and that swing's rate, then its tremor.
MOVES = {
    "walk": (0.15, 0.35, 0.9, 0.04),
    "overhead": (2.7, 0.08, 0.5, 0.05),
    "stand": (0.15, 0.02, 0.2, 0.015),
    "lie": (1.7, 0.0, 0.2, 0.01),
    "bench": (1.57, 0.0, 0.0, 0.0),
}
_FOREARM_M = 0.55


def worn(plan: Sequence[tuple[str, float]], rate_hz: float, rng: Generator) -> NDArray[np.float64]:
    """Rows of seconds, x, y and z. To `lie` begins with a fall."""
    times_s = np.arange(round(sum(seconds for _, seconds in plan) * rate_hz)) / rate_hz
    starts_s = np.cumsum([0, *(seconds for _, seconds in plan)])
    moves = np.array([MOVES[move] for move, _ in plan])[
        np.searchsorted(starts_s, times_s, "right") - 1
    ]
    lean, swing, pace_hz, tremor = gaussian_filter1d(moves, 0.15 * rate_hz, axis=0).T
    phase = 2 * np.pi * np.cumsum(pace_hz) / rate_hz
    angle = lean + swing * np.sin(phase)
    speed = np.gradient(angle, times_s)
    up = 1 + 0.6 * swing * np.cos(2 * phase)
    along = up * np.cos(angle) + _FOREARM_M * np.minimum(speed**2, 9) / 9.8
    across = up * np.sin(angle) + _FOREARM_M * np.gradient(speed, times_s).clip(-12, 12) / 9.8
    values = np.column_stack([along, across, np.zeros(len(times_s))])
    shaking = gaussian_filter1d(rng.normal(size=values.shape), rate_hz / 25, axis=0)
    values += shaking / shaking.std() * tremor[:, None] + rng.normal(0, 0.003, values.shape)
    for (move, _), start_s in zip(plan, starts_s, strict=False):
        if move == "lie":
            since_s = times_s - start_s
            values *= 1 - 0.8 * np.exp(-(((since_s + 0.3) / 0.15) ** 2))[:, None]
            blow = np.exp(-np.abs(since_s) / 0.15) * np.cos(2 * np.pi * 3 * since_s)
            values += blow[:, None] * (2.5, 4.5, 2)
    return np.column_stack([times_s, values])
