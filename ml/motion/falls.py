"""A fall: an impact, then stillness. Boosted trees tell it from a blow or a clap."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d
from scipy.special import expit

from ml import cards, spans
from ml.media.sensors.streams import Stream
from ml.media.sensors.vocabulary import ACC
from ml.motion import features, signals

PREFIX = "falls."
RATE_HZ, LEAST_HZ, _NARROW_G = 20, 13, (1.5, 2, 3)
BEFORE_S, AFTER_S = 4, 9
_LEAST_AFTER_S = 1.5  # where a recording ends
_IMPACT_G, _MOST_G, _STILL_G = 1.5, 8, 0.35
_APART_S, _DROPOUT_S = 10, 4  # a blow can knock out a radio for a moment
_RESTS_S = ((-BEFORE_S, -1.5), (-1, 0), (0, 1), (1, 2), (2, 3.5), (3.5, 6), (6, AFTER_S))
_MEASURES = 20

DEPTH, _LIKELY = 3, 0.45

# By position: (trees, nodes, 5). A node has a measure, its limit, its two children and a value.
Weights = Mapping[str, NDArray[np.float32]]


@dataclass(frozen=True)
class Impacts:
    times_s: NDArray[np.float64]
    measures: NDArray[np.float64]  # (impacts, measures). The first is the peak


def impacts(stream: Stream) -> Impacts:
    """Those that stillness follows. No measure depends on how the device is turned."""
    signal = signals.resampled([stream], RATE_HZ)
    times_s, measures = [], []
    for start, end in spans.union(signal.runs, _DROPOUT_S * RATE_HZ):
        values = signal.values[int(start) : int(end)].clip(-_MOST_G, _MOST_G)
        size = np.linalg.norm(values, axis=1)
        is_peak = (size >= _IMPACT_G) & (size == maximum_filter1d(size, 2 * RATE_HZ + 1))
        for at in np.flatnonzero(is_peak).tolist():
            if at < RATE_HZ or len(size) - at < _LEAST_AFTER_S * RATE_HZ:
                continue
            if min(_unrest(_part(values, at, a, a + 1.5)) for a in (1, 2, 4, 7)) < _STILL_G:
                times_s.append((start + at) / RATE_HZ)
                measures.append(_measured(values, size, at))
    return Impacts(np.array(times_s), np.array(measures).reshape(-1, _MEASURES))


def _part[Some: np.generic](
    values: NDArray[Some], at: int, start_s: float, end_s: float
) -> NDArray[Some]:
    """The nearest half second, if that time lies outside."""
    first = min(max(at + round(start_s * RATE_HZ), 0), len(values) - RATE_HZ // 2)
    return values[first : max(at + round(end_s * RATE_HZ), first + RATE_HZ // 2)]


def _unrest(values: NDArray[np.float32]) -> float:
    apart = (values - values.sum(0) / len(values)).ravel()
    return math.sqrt(apart @ apart / len(values))


def _measured(values: NDArray[np.float32], size: NDArray[np.float32], at: int) -> list[Any]:
    around, dropping = _part(size, at, -1, 1), _part(size, at, -1, 0.1)
    earlier, just, after = (
        features.unit(_part(values, at, *its).mean(0))
        for its in ((-BEFORE_S, -1.2), (-0.8, -0.2), (1.5, 4))
    )
    jolts = np.linalg.norm(np.diff(_part(values, at, -1, 1), axis=0), axis=1)
    return [
        np.log(size[at]),
        dropping.min(),
        (1 - dropping).clip(0).mean(),
        np.abs(around - 1).mean(),
        np.log(jolts.max() + 0.05),
        np.log(jolts.mean() + 0.01),
        *(
            np.arccos(np.clip(a @ b, -1, 1))
            for a, b in ((earlier, after), (just, after), (earlier, just))
        ),
        *(np.log(_unrest(_part(values, at, *its)) + 0.03) for its in _RESTS_S),
        np.log(np.ptp(_part(size, at, -BEFORE_S, -1.2)) + 0.1),
        np.log(np.ptp(_part(size, at, 1.2, AFTER_S)) + 0.1),
        np.log(_unrest(_part(values, at, 2, AFTER_S)) + 0.03),
        np.log(np.linalg.norm(np.convolve(around - 1, np.ones(5), "same"), np.inf) + 0.1),
    ]


def chances(found: Impacts, weights: Weights, position: str) -> NDArray[np.float64]:
    trees = weights[position]
    each, at = np.arange(len(trees)), np.zeros((len(found.times_s), len(trees)), int)
    for _ in range(DEPTH):
        measure, limit, low, high, _ = np.moveaxis(trees[each, at], -1, 0)
        is_low = np.take_along_axis(found.measures, measure.astype(int), 1) <= limit
        at = np.where(low < 0, at, np.where(is_low, low, high)).astype(int)
    return expit(trees[each, at, -1].sum(1, dtype=float))


def among(found: Impacts, weights: Weights, position: str) -> list[float]:
    """Their moments. A bounce is the same fall."""
    falls: list[float] = []
    for time_s in found.times_s[chances(found, weights, position) >= _LIKELY].tolist():
        if not falls or time_s - falls[-1] > _APART_S:
            falls.append(time_s)
    return falls


def watcher(
    streams: Sequence[Stream], weights: Weights, checks_range: bool = True
) -> tuple[Stream | None, str]:
    """The sensor to watch, or why none will do."""
    why = "there is no acceleration with gravity, in a known unit"
    for each in streams:
        if each.kind != ACC or each.fault:
            continue
        if each.position not in weights:
            why = f"the model knows falls only from: {', '.join(sorted(weights)) or 'nowhere'}"
        elif each.rate_hz < LEAST_HZ:
            why = f"the rate is {each.rate_hz:.3g} Hz, and a fall needs {RATE_HZ}"
        elif max(b - a for a, b in spans.union(each.recorded, _DROPOUT_S)) < BEFORE_S:
            why = "too little comes in one piece"
        elif not (why := too_narrow(each) if checks_range else ""):
            return each, ""
    return None, why


def too_narrow(stream: Stream) -> str:
    """A range is known only from its unit, or once its readings have kept hitting a ceiling."""
    sizes = np.abs(stream.values)
    top = float(sizes.max())
    if stream.unit == "1/64" and top <= 2:  # one byte
        top = 2
    elif not (
        any(abs(top / each - 1) < 0.04 for each in _NARROW_G)
        and len(spans.runs((sizes >= 0.99 * top).any(1))) >= 3
        and len(spans.runs((sizes == top).any(1))) >= 2
    ):
        return ""
    return f"the device reads only up to {top:.2g} g, and a fall needs 4"


def weights_of(model: cards.Model) -> Weights:
    return _loaded(model.folder, model.card.sha256)


@lru_cache(2)
def _loaded(folder: Path, sha256: str) -> Weights:
    stored = safetensors.numpy.load_file(folder / cards.WEIGHTS)
    return {name.removeprefix(PREFIX): x for name, x in stored.items() if name.startswith(PREFIX)}
