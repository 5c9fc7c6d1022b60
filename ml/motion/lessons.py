"""Windows to learn from, as other people with other devices might have made them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from ml.datasets import BACKGROUND
from ml.motion import features, signals
from ml.motion.classes import NOT_WORN, OTHER, walking
from ml.motion.features import Vectors
from ml.motion.signals import Indices, Resampled, Signal, Spec
from ml.spans import Span

BATCH = 64
_STRANGE = 4  # of each batch are unlike any work
_UNKNOWN_HANG, _DROPPED = 0.3, 0.15


@dataclass(frozen=True)
class Lesson:
    """One recording."""

    signal: Resampled
    spans: Sequence[Span]
    group: str

    def stretches(self, length: int) -> Iterator[tuple[str, int, int]]:
        """Labelled and unbroken, in samples."""
        for span in self.spans:
            first, last = (round(s * self.signal.rate_hz) for s in (span.start_s, span.end_s))
            for start, end in self.signal.runs:
                if min(end, last) - max(start, first) >= length:
                    yield span.label, max(start, first), min(end, last)


def named(lessons: Sequence[Lesson], spec: Spec) -> set[str]:
    """The activities of which there is a whole window."""
    found = {label for each in lessons for label, *_ in each.stretches(spec.length)}
    return found - {BACKGROUND, OTHER, NOT_WORN}


class Pool:
    """A label that is not among `labels` is `other`."""

    def __init__(self, lessons: Sequence[Lesson], spec: Spec, labels: Sequence[str]) -> None:
        self.spec, self.other = spec, len(labels)
        self.values = np.concatenate([each.signal.values for each in lessons])
        offsets = np.cumsum([0, *(len(each.signal.values) for each in lessons)])
        rows = [
            (
                at,
                labels.index(label) if label in labels else self.other,
                offsets[at] + a,
                offsets[at] + b,
            )
            for at, lesson in enumerate(lessons)
            for label, a, b in lesson.stretches(spec.length)
        ]
        self.lessons, self.classes, self.starts, self.ends = np.array(rows).reshape(-1, 4).T
        lengths = self.ends - self.starts
        weights = lengths / np.bincount(self.classes, lengths)[self.classes] ** 0.7
        self.chances = weights / weights.sum()
        self.hanging = np.zeros((len(lessons), 3), np.float32)
        for at in np.flatnonzero(np.isin(self.classes, walking(labels))):
            self.hanging[self.lessons[at]] += self.values[self.starts[at] : self.ends[at], :3].sum(
                0
            )
        self.is_any_hang = np.zeros(len(rows), bool)  # stretches to show under every hang
        sizes = np.sqrt((self.values**2).reshape(len(self.values), -1, 3).mean((0, 2)))
        self.scales = np.repeat(sizes + 1e-6, 3).astype(np.float32)

    def plain(self) -> tuple[Signal, Indices]:
        """Every window once, as it was recorded."""
        found = [
            signals.firsts([run], self.spec.length)
            for run in zip(self.starts, self.ends, strict=True)
        ]
        rows = np.repeat(np.arange(len(found)), list(map(len, found)))
        windows = self.values[np.concatenate(found)[:, None] + np.arange(self.spec.length)]
        is_told = np.arange(len(rows))[:, None] % 3 > 0
        hanging = self.hanging[self.lessons[rows]] * is_told
        return features.of(windows, self.spec, hanging, self.scales), self.classes[rows]

    def varied(self, rng: Generator) -> tuple[Signal, Indices]:
        rows = rng.choice(len(self.chances), BATCH, p=self.chances)
        pace, force = np.exp(rng.normal(0, [[0.08], [0.15]], (2, BATCH)))
        if self.spec.is_any_way:
            pace[:_STRANGE], force[:_STRANGE] = rng.uniform((1.6, 2), (3, 4), (_STRANGE, 2)).T
        windows, classes = self._cut(rng, rows, pace), self.classes[rows].copy()
        mean = windows.mean(1, keepdims=True)
        windows = mean + (windows - mean) * force[:, None, None].astype(np.float32)
        if self.spec.is_any_way:
            windows[:_STRANGE] += self._shaking(rng)
        else:  # with its sensors mixed up
            windows[:_STRANGE] = windows[:_STRANGE, :, rng.permutation(len(self.scales))]
        classes[:_STRANGE] = self.other
        windows = self._worn_otherwise(rng, windows)
        given = features.of(windows, self.spec, self._hang(rng, rows), self.scales)
        return (given if len(self.spec.sensors) == 1 else given * self._kept(rng)), classes

    def _kept(self, rng: Generator) -> NDArray[np.bool_]:
        """Some units, sensors and steady parts go, so that it leans on no one person's quirk."""
        count = len(self.spec.sensors)
        units = np.unique([place for place, _ in self.spec.sensors], return_inverse=True)[1]
        is_there = (rng.random((BATCH, count)) > _DROPPED)[:, units] | (units.max() == 0)
        is_there &= rng.random((BATCH, count)) > _DROPPED
        is_steady = is_there & (rng.random((BATCH, count)) > 0.25)
        return np.hstack([is_steady.repeat(3, 1), is_there.repeat(3, 1), is_there])[:, None]

    def _cut(self, rng: Generator, rows: Indices, pace: NDArray[np.float64]) -> Signal:
        room = self.ends[rows] - self.starts[rows] - 1
        reach = np.minimum(pace * (self.spec.length - 1), room)
        at = (self.starts[rows] + rng.random(BATCH) * (room - reach))[:, None]
        at = at + np.linspace(0, 1, self.spec.length) * reach[:, None]
        before, share = (
            np.minimum(at.astype(int), len(self.values) - 2),
            (at % 1).astype(np.float32),
        )
        low = self.values[before]
        return low + (self.values[before + 1] - low) * share[..., None]

    def _shaking(self, rng: Generator) -> Signal:
        """A steady beat, with knocks or noise on it, as of a machine, or of running."""
        times_s = np.arange(self.spec.length)[:, None] / self.spec.rate_hz
        each, axes = (_STRANGE, 1, 1), (_STRANGE, 1, len(self.scales))
        beat = np.sin(2 * np.pi * (times_s * rng.uniform(2, 9, each) + rng.random(axes)))
        beat = beat ** rng.choice((1, 3, 9), each) * rng.uniform(0.2, 1.2, axes)
        noise = rng.normal(0, rng.uniform(0, 0.7, each) ** 2, beat.shape)
        return ((beat + noise) * self.scales).astype(np.float32)

    def _worn_otherwise(self, rng: Generator, windows: Signal) -> Signal:
        """The sensors of one unit turn together, and each has its own small errors."""
        places = {place: _turns(rng, 0.2) for place, _ in self.spec.sensors}
        if not self.spec.is_any_way:
            parts = np.split(windows, len(self.spec.sensors), -1)
            turned = [
                part @ places[at] for part, (at, _) in zip(parts, self.spec.sensors, strict=True)
            ]
            windows = np.concatenate(turned, -1)
        errors = rng.standard_normal((2, BATCH, 1, len(self.scales)), np.float32) * 0.02
        loudness = 0.012 * rng.random((BATCH, 1, 1), np.float32) ** 2
        noise = rng.standard_normal(windows.shape, np.float32) * loudness
        return windows * (1 + errors[0]) + (errors[1] + noise) * self.scales

    def _hang(self, rng: Generator, rows: Indices) -> Vectors:
        hanging = self.hanging[self.lessons[rows], None] @ _turns(rng, 0.1)
        if (is_any := self.is_any_hang[rows]).any():
            hanging[is_any] = rng.normal(size=(is_any.sum(), 1, 3))
        return hanging[:, 0] * (rng.random((BATCH, 1)) > _UNKNOWN_HANG)


def _turns(rng: Generator, spread: float) -> NDArray[np.float32]:
    return Rotation.from_rotvec(rng.normal(0, spread, (BATCH, 3))).as_matrix().astype(np.float32)
