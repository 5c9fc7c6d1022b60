"""A fall: an impact, then stillness. Boosted trees tell it from a blow or a clap."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from scipy.ndimage import convolve1d, maximum_filter1d
from scipy.special import expit

from ml import cards, spans
from ml.media.sensors.streams import Stream
from ml.media.sensors.vocabulary import ACC
from ml.motion import features, signals
from ml.motion.signals import Indices, Signal

PREFIX = "falls."
RATE_HZ, LEAST_HZ, _NARROW_G = 20, 13, (1.5, 2, 3)
BEFORE_S, AFTER_S = 4, 9
_LEAST_AFTER_S = 1.5  # where a recording ends
_IMPACT_G, _MOST_G, _STILL_G = 1.5, 8, 0.35
_APART_S, _DROPOUT_S = 10, 4  # a blow can knock out a radio for a moment
_RESTS_S = ((-BEFORE_S, -1.5), (-1, 0), (0, 1), (1, 2), (2, 3.5), (3.5, 6), (6, AFTER_S))
_MEASURES, _AT_ONCE = 20, 500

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
    times_s, measures = [np.zeros(0)], [np.zeros((0, _MEASURES))]
    for start, end in spans.union(signal.runs, _DROPOUT_S * RATE_HZ):
        values = signal.values[int(start) : int(end)].clip(-_MOST_G, _MOST_G)
        size = np.sqrt(np.einsum("ij,ij->i", values, values))
        is_peak = (size >= _IMPACT_G) & (size == maximum_filter1d(size, 2 * RATE_HZ + 1))
        peaks = np.flatnonzero(is_peak)
        peaks = peaks[(peaks >= RATE_HZ) & (len(size) - peaks >= _LEAST_AFTER_S * RATE_HZ)]
        for first in range(0, len(peaks), _AT_ONCE):
            at = peaks[first : first + _AT_ONCE]
            unrests = [_unrest(_part(values, at, a, a + 1.5)) for a in (1, 2, 4, 7)]
            if len(at := at[np.min(unrests, 0) < _STILL_G]):
                times_s.append((start + at) / RATE_HZ)
                measures.append(_measured(values, size, at).astype(float))
    return Impacts(np.concatenate(times_s), np.concatenate(measures))


def _part(values: Signal, at: Indices, start_s: float, end_s: float) -> Signal:
    """Round each moment, with NaN past either end. The nearest half second, if all lies outside."""
    start, end = round(start_s * RATE_HZ), round(end_s * RATE_HZ)
    firsts = (at + start).clip(0, len(values) - RATE_HZ // 2)
    ends = np.maximum(at + end, firsts + RATE_HZ // 2).clip(max=len(values))
    places = firsts[:, None] + np.arange(end - start)
    part = values.take(places, 0, mode="clip")
    part[places >= ends[:, None]] = np.nan
    return part


def _unrest(parts: Signal) -> Signal:
    return np.sqrt(np.nanvar(parts.mT.copy(), 2).sum(1))


def _measured(values: Signal, size: Signal, at: Indices) -> Signal:
    around, dropping = _part(size, at, -1, 1), _part(size, at, -1, 0.1)
    earlier, just, after = (
        features.unit(np.nanmean(_part(values, at, *its), 1))
        for its in ((-BEFORE_S, -1.2), (-0.8, -0.2), (1.5, 4))
    )
    jolts = np.linalg.norm(np.diff(_part(values, at, -1, 1), axis=1), axis=2)
    sides = _part(size, at, -BEFORE_S, -1.2), _part(size, at, 1.2, AFTER_S)
    measures = [
        np.log(size[at]),
        dropping.min(1),
        (1 - dropping).clip(0).mean(1),
        np.abs(around - 1).mean(1),
        np.log(jolts.max(1) + 0.05),
        np.log(jolts.mean(1) + 0.01),
        *(
            np.arccos(np.vecdot(a, b).clip(-1, 1))
            for a, b in ((earlier, after), (just, after), (earlier, just))
        ),
        *(np.log(_unrest(_part(values, at, *its)) + 0.03) for its in _RESTS_S),
        *(np.log(np.nanmax(side, 1) - np.nanmin(side, 1) + 0.1) for side in sides),
        np.log(_unrest(_part(values, at, 2, AFTER_S)) + 0.03),
        np.log(np.abs(convolve1d(around - 1, np.ones(5), mode="constant")).max(1) + 0.1),
    ]
    return np.column_stack(measures)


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
    top = float(max(stream.values.max(), -stream.values.min()))
    if stream.unit == "1/64" and top <= 2:  # one byte
        top = 2
    elif not (
        any(abs(top / each - 1) < 0.04 for each in _NARROW_G)
        and len(spans.runs(((sizes := np.abs(stream.values)) >= 0.99 * top).any(1))) >= 3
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
