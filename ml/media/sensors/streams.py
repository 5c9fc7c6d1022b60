"""One sensor's readings in order of time, in g or rad/s."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ml.errors import BadInputError
from ml.media.sensors.vocabulary import ACC, GRAVITY, GYRO, LINEAR, PER_G, PER_RADPS, UNITS
from ml.spans import Interval

Readings = NDArray[np.float32]  # (n, 3)

GAP_S = 0.5  # or five samples, if that is longer
_FASTEST_RADPS = 40  # beyond any gyroscope that is worn


@dataclass(frozen=True)
class Stream:
    kind: str
    position: str
    times_s: NDArray[np.float64]
    values: Readings
    unit: str = ""  # that the file has
    source: str = ""
    fault: str = ""  # why its values cannot be used

    @cached_property
    def _runs_s(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The first and last time of each stretch between gaps."""
        ends = np.flatnonzero((steps := np.diff(self.times_s)) > GAP_S)
        ends = ends[steps[ends] > 5 * np.median(steps)] if len(ends) else ends
        return self.times_s[np.r_[0, ends + 1]], self.times_s[np.r_[ends, -1]]

    @cached_property
    def rate_hz(self) -> float:
        if len(self.times_s) < 2:
            return 0
        firsts, lasts = self._runs_s
        whole_s = float((lasts - firsts).sum())
        return (len(self.times_s) - len(firsts)) / whole_s if whole_s else 0

    @cached_property
    def recorded(self) -> list[Interval]:
        """The time between its gaps."""
        firsts, lasts = self._runs_s
        step_s = 1 / self.rate_hz if self.rate_hz else 0
        return list(zip(firsts.tolist(), (lasts + step_s).tolist(), strict=True))

    def at(self, times_s: NDArray[np.float64]) -> Readings:
        axes = [np.interp(times_s, self.times_s, axis) for axis in self.values.T]
        return np.stack(axes, -1, dtype=np.float32)


def ordered(times_s: NDArray[np.float64], values: Readings) -> tuple[NDArray[np.float64], Readings]:
    """Rows may be reversed or repeated, and several may share one coarse time."""
    if not (np.isfinite(times_s).all() and np.isfinite(values).all()):
        is_whole = np.isfinite(times_s) & np.isfinite(values).all(1)
        times_s, values = times_s[is_whole], values[is_whole]
    if (times_s[1:] > times_s[:-1]).all():
        return times_s, values
    steps = np.diff(times_s)
    is_coarse = (steps == 0).mean() > 0.6
    if (steps < 0).sum() > (steps > 0).sum():
        times_s, values = times_s[::-1], values[::-1]
    order = np.argsort(times_s, kind="stable")
    times_s, values = times_s[order], values[order]
    if is_coarse:
        return _spread(times_s), values
    is_new = np.r_[True, (np.diff(times_s) > 0) | np.diff(values, axis=0).any(1)]
    is_woven = np.abs(np.diff(order[is_new])) > 200
    if is_woven.mean() > 0.3 and (steps < 0).mean() < 0.02:
        raise BadInputError(
            "Its times go back and start again, so it holds several recordings. Send each apart."
        )
    return times_s[is_new], values[is_new]


def _spread(times_s: NDArray[np.float64]) -> NDArray[np.float64]:
    """Evenly, up to the next time."""
    stamps, firsts, counts = np.unique(times_s, return_index=True, return_counts=True)
    if len(stamps) < 2:
        return times_s
    usual_s = np.median(room_s := np.diff(stamps))
    room_s = np.append(np.where(room_s > 2 * usual_s, usual_s, room_s), usual_s)
    place = np.arange(len(times_s)) - np.repeat(firsts, counts)
    return times_s + place * np.repeat(room_s / np.maximum(counts, np.median(counts)), counts)


def scaled(stream: Stream) -> Stream:
    """Gravity settles the unit of an acceleration. One that has none becomes `LINEAR`."""
    if stream.kind == GYRO:
        is_fast = np.abs(stream.values).max() > _FASTEST_RADPS
        if not (unit := stream.unit if stream.unit in PER_RADPS else "dps" * bool(is_fast)):
            return replace(
                stream, fault="The gyroscope's unit may be rad/s or °/s: name it in the header."
            )
        return replace(stream, unit=unit, values=stream.values / np.float32(PER_RADPS[unit]))
    if stream.kind not in (ACC, LINEAR, GRAVITY):
        return stream
    stream = _alive(stream) if stream.kind == ACC else stream
    size, steady = _magnitudes(stream)
    stated = stream.unit if stream.unit in PER_G else ""
    fitting = [
        each for each in ([stated] if stated else ["g", "mps2"]) if 0.75 < size / PER_G[each] < 1.6
    ]
    is_free = steady < 0.5 * size or size < 0.5 * PER_G.get(stated, 1)
    if stream.kind == LINEAR and fitting == ["mps2"] and steady > 0.9 * size:  # as ROS names it
        stream = replace(stream, kind=ACC)
    if stream.kind == LINEAR or (is_free and stream.kind == ACC):
        return replace(stream, kind=LINEAR, values=stream.values / np.float32(PER_G.get(stated, 1)))
    if fitting:
        unit, values = fitting[0], stream.values
        return replace(
            stream, unit=unit, values=values if unit == "g" else values / np.float32(PER_G[unit])
        )
    doubt = f"is given as {UNITS[stated]}, but" if stated else "is not given, and is unclear:"
    return replace(stream, fault=f"The acceleration's unit {doubt} gravity reads {size:.3g}.")


def _alive(stream: Stream) -> Stream:
    """A logger that has no reading writes 0, or -999, on every axis."""
    x, y, z = stream.values.T
    if not (is_level := (x == y) & (y == z)).any():
        return stream
    is_again = np.r_[False, is_level[:-1] & (x[:-1] == x[1:])]
    is_dead = is_level & ((x == 0) | (np.abs(x) >= 999) | is_again)
    if not 0 < is_dead.sum() < len(x) - 2:
        return stream
    return replace(stream, times_s=stream.times_s[~is_dead], values=stream.values[~is_dead])


def with_gravity(linear: Stream, gravity: Stream) -> Stream:
    """Unless it has a unit of its own, it has gravity's."""
    own = linear.values / np.float32(1 if linear.unit in PER_G else PER_G[gravity.unit])
    values, source = own + gravity.at(linear.times_s), f"{linear.source}, plus {gravity.source}"
    return replace(linear, kind=ACC, values=values, unit=linear.unit or gravity.unit, source=source)


def _magnitudes(stream: Stream) -> tuple[float, float]:
    """The median of single readings, and of each second's mean. Only gravity outlasts a second."""
    length = int(np.clip(stream.rate_hz, 1, len(stream.values)))
    seconds = stream.values[: len(stream.values) // length * length].reshape(-1, length, 3)
    seconds = seconds[:: len(seconds) // 2000 + 1].astype(float)
    single, mean = (np.median(np.linalg.norm(x, axis=-1)) for x in (seconds, seconds.mean(1)))
    return float(single), float(mean)
