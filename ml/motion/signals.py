"""What a model takes: its sensors, resampled to one rate, in windows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from ml import spans
from ml.errors import BadInputError
from ml.media.sensors.streams import Stream
from ml.media.sensors.vocabulary import ACC, KINDS, LINEAR

Signal = NDArray[np.float32]  # (..., samples, 3 for each sensor)
Indices = NDArray[np.int64]

LEAST_HZ = 12
MAX_WINDOW = 50_000
_DROPOUT_S = 1.2
_IN_CACHE = 2**14  # samples


@dataclass(frozen=True)
class Spec:
    sensors: list[list[str]]  # a position and a kind
    rate_hz: int
    window_s: int
    range_g: float  # the most that its own devices could read

    def __post_init__(self) -> None:
        if self.length * len(self.sensors) > MAX_WINDOW:
            raise BadInputError(f"A model's window may hold {MAX_WINDOW:,} readings.")

    @property
    def length(self) -> int:
        return self.rate_hz * self.window_s

    @property
    def is_any_way(self) -> bool:
        """A lone accelerometer is turned upright, so it may be worn any way round."""
        return [kind for _, kind in self.sensors] == [ACC]


@dataclass(frozen=True)
class Resampled:
    values: Signal  # sample n is at n / rate_hz seconds
    rate_hz: int
    recorded: list[tuple[int, int]]  # the samples that lie in no gap

    @cached_property
    def runs(self) -> list[tuple[int, int]]:
        """A window may reach across a moment's dropout, though nothing is found in that."""
        return [(int(a), int(b)) for a, b in spans.union(self.recorded, _DROPOUT_S * self.rate_hz)]

    def windows(self, firsts: Indices, length: int) -> Signal:
        return self.values.take(firsts[:, None] + np.arange(length), 0)


def needed(streams: Sequence[Stream], spec: Spec) -> list[Stream]:
    """Or the reason why they do not suit the model."""
    found = [sensor(streams, kind, position) for position, kind in spec.sensors]
    least_hz = min(LEAST_HZ, 0.9 * spec.rate_hz)
    if slow := [each for each in found if each.rate_hz < least_hz]:
        raise BadInputError(
            f"The {KINDS[slow[0].kind]} was read {slow[0].rate_hz:.3g} times a second, and the "
            f"model needs a rate of {least_hz:g} Hz or more."
        )
    return found


def sensor(streams: Sequence[Stream], kind: str, position: str) -> Stream:
    alike = [each for each in streams if each.kind == kind]
    here = [each for each in alike if each.position == position]
    if fault := next((each.fault for each in here or alike[:1] if each.fault), ""):
        raise BadInputError(fault)
    if here:
        return here[0]
    if not alike and kind == ACC and any(each.kind == LINEAR for each in streams):
        raise BadInputError(
            "This acceleration has had gravity removed, and the model needs gravity. Export the "
            "total or raw acceleration, or send the gravity file with it."
        )
    if not alike:
        raise BadInputError(f"It has no {KINDS[kind]}, which the model needs.")
    if not (worn := sorted({each.position for each in alike} - {""})):
        raise BadInputError(
            f"The file does not give its body position. Name it: the model needs the {position}."
        )
    raise BadInputError(
        f"Wrong body position: it was worn on the {' and '.join(worn)}, and the model needs the "
        f"{KINDS[kind]} on the {position}."
    )


def resampled(streams: Sequence[Stream], rate_hz: int) -> Resampled:
    """A faster sensor is averaged first, which takes out its noise and what would alias."""
    shared = reduce(spans.intersect, (each.recorded for each in streams))
    runs = [(int(np.ceil(a * rate_hz - 1e-3)), int(b * rate_hz + 1e-3)) for a, b in shared]
    times_s = np.arange(runs[-1][1] if runs else 0) / rate_hz
    parts = np.split(times_s, range(_IN_CACHE, len(times_s), _IN_CACHE))
    rows = [np.hstack([_steady(each, part, rate_hz) for each in streams]) for part in parts]
    return Resampled(np.vstack(rows), rate_hz, runs)


def _steady(stream: Stream, times_s: NDArray[np.float64], rate_hz: int) -> Signal:
    if not len(times_s):
        return stream.values[:0]
    width = max(round(stream.rate_hz / rate_hz), 1)
    first, last = np.searchsorted(stream.times_s, times_s[[0, -1]])
    near = slice(max(first - width - 1, 0), last + width + 1)
    averaged = uniform_filter1d(stream.values[near].T, width).T
    return Stream(stream.kind, "", stream.times_s[near], averaged).at(times_s)


def firsts(runs: Sequence[tuple[int, int]], length: int) -> Indices:
    """Of windows that half overlap."""
    found = [np.arange(start, end - length + 1, length // 2) for start, end in runs]
    return np.concatenate([np.zeros(0, int), *found])
