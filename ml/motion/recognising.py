"""From a signal to spans of activity."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from scipy.ndimage import convolve1d
from scipy.special import log_softmax

from ml import cards, runtime, spans
from ml.motion import features, signals, wearing
from ml.motion.classes import NOT_WORN, OTHER, walking
from ml.motion.features import Vectors
from ml.motion.signals import Indices, Resampled, Spec
from ml.spans import Span

SCALES = "scales"
REMEMBERS_S = 1200  # how the arm hung, for about this long each way
_SURE_OF_WALKING, _LEAST_WALKING_S = 0.7, 6
_SWITCH, _ANY = 4, 0.01  # a change of activity costs about what one window can count for
_AT_ONCE, _SURE_OF_BOTH = 256, 0.7
_SAMPLED, _PLENTY = 7, 3  # one window in so many; and how many of those must show walking nearby


@dataclass(frozen=True)
class Recogniser:
    session: runtime.Session
    spec: Spec
    labels: Sequence[str]
    scales: NDArray[np.float32]
    doubt: float = 0.5  # the share of a window's doubt that counts for `other`
    is_sparing: bool = False  # see `_heard`

    def spans(self, signal: Resampled) -> list[Span]:
        """Time with no span was not observed."""
        rate, length = signal.rate_hz, self.spec.length
        off = wearing.not_worn(signal, self.spec)
        worn = [(int(a), int(b)) for a, b in spans.subtract(signal.runs, off)]
        found = [Span(NOT_WORN, a / rate, b / rate) for a, b in off]
        firsts = signals.firsts(worn, length)
        said = replace(self, is_sparing=True).each_window(signal, firsts, [end for _, end in off])
        for start, end in worn:
            low, high = np.searchsorted(firsts, (start, end))
            if high > low:
                found += self._decoded(said[low:high], firsts[low:high], start, end)
        recorded = [(a / rate, b / rate) for a, b in signal.recorded]
        starts_s, ends_s = np.reshape(recorded, (-1, 2)).T
        return [
            replace(span, start_s=max(span.start_s, a), end_s=min(span.end_s, b))
            for span in spans.merge(found)
            for a, b in recorded[
                np.searchsorted(ends_s, span.start_s, "right") : np.searchsorted(
                    starts_s, span.end_s
                )
            ]
        ]

    def each_window(
        self, signal: Resampled, firsts: Indices, put_on: Sequence[int] = ()
    ) -> NDArray[np.float32]:
        """Log chances. Each time that it is `put_on`, it may be another way round."""
        if not (self.spec.is_any_way and walking(self.labels) and len(firsts)):
            return self._heard(signal, firsts)
        parts = np.split(firsts, np.searchsorted(firsts, put_on))
        return np.vstack([self._worn_one_way(signal, part) for part in parts if len(part)])

    def usual_hang(self, signal: Resampled) -> Vectors:
        """The way down in all of its walking: (3,). Zero if there is too little."""
        firsts = signals.firsts(signal.runs, self.spec.length)
        walks = self._walks(firsts, self._heard(signal, firsts))
        return self._hanging(signal, walks, walks).sum(0)

    def _worn_one_way(self, signal: Resampled, firsts: Indices) -> NDArray[np.float32]:
        """The walking shows how the arm hangs. It is looked for in a sample of the windows, and
        then in all those that have too little of it nearby."""
        is_heard = np.arange(len(firsts)) % _SAMPLED == 0
        said = np.full((len(firsts), len(self.labels) + 1), -np.inf, np.float32)
        said[is_heard] = self._heard(signal, firsts[is_heard])
        hanging = self._hanging(signal, self._walks(firsts, said), firsts, _PLENTY)
        if (is_due := ~is_heard & ~hanging.any(1)).any():
            said[is_due] = self._heard(signal, firsts[is_due])
            hanging = self._hanging(signal, self._walks(firsts, said), firsts)
        known = hanging.any(1)
        said[known] = self._heard(signal, firsts[known], hanging[known])
        is_left = ~(known | is_heard | is_due)
        said[is_left] = self._heard(signal, firsts[is_left])
        return said

    def _heard(
        self, signal: Resampled, firsts: Indices, hanging: Vectors | None = None
    ) -> NDArray[np.float32]:
        """Every other window lies within its two neighbours. Where both are sure of the same
        activity, it may be spared."""
        hanging = np.zeros((len(firsts), 3), np.float32) if hanging is None else hanging
        said = np.zeros((len(firsts), len(self.labels) + 1), np.float32)
        odd = np.arange(1, len(firsts) - 1, 2)
        between = odd[(firsts[odd + 1] - firsts[odd - 1] <= self.spec.length) & self.is_sparing]
        outer = np.delete(np.arange(len(firsts)), between)
        said[outer] = self._said(signal, firsts[outer], hanging[outer])
        before, after = said[between - 1], said[between + 1]
        said[between] = np.logaddexp(before, after) - np.log(2)
        due = between[np.minimum(before, after).max(1) < np.log(_SURE_OF_BOTH)]
        said[due] = self._said(signal, firsts[due], hanging[due])
        return said

    def _said(self, signal: Resampled, firsts: Indices, hanging: Vectors) -> NDArray[np.float32]:
        said = np.zeros((len(firsts), len(self.labels) + 1), np.float32)
        for at in range(0, len(firsts), _AT_ONCE):
            some = slice(at, at + _AT_ONCE)
            windows = signal.windows(firsts[some], self.spec.length)
            given = features.of(windows, self.spec, hanging[some], self.scales)
            said[some] = log_softmax([x for x, *_ in self.session.run_each(zip(given))], 1)
        return said

    def _walks(self, firsts: Indices, said: NDArray[np.float32]) -> Indices:
        return firsts[np.exp(said[:, walking(self.labels)]).sum(1) > _SURE_OF_WALKING]

    def _hanging(
        self, signal: Resampled, walks: Indices, firsts: Indices, least: float = 0
    ) -> Vectors:
        """The way down in the `walks` near each window. Zero where they are scarce or at odds."""
        minutes = firsts // (minute := 60 * signal.rate_hz)
        totals = np.zeros((minutes.max(initial=0) + 1, 4))
        down = features.unit(signal.windows(walks, self.spec.length).mean(1))
        np.add.at(totals, walks // minute, np.column_stack([down, np.ones(len(down))]))
        nearness = np.exp(-np.abs(np.arange(-60, 61)) * 60 / REMEMBERS_S)
        near = convolve1d(totals, nearness, axis=0, mode="constant")[minutes]
        is_enough = near[:, 3] >= (least or _LEAST_WALKING_S / self.spec.window_s)
        is_agreed = np.linalg.norm(near[:, :3], axis=1) > 0.7 * near[:, 3]
        return (features.unit(near[:, :3]) * (is_enough & is_agreed)[:, None]).astype(np.float32)

    def _decoded(
        self, said: NDArray[np.float32], firsts: Indices, start: int, end: int
    ) -> list[Span]:
        chances = np.exp(said)
        chances[:, -1] += self.doubt * (1 - chances.max(1))
        best = spans.best_path(chances + _ANY, _SWITCH)
        changes = np.flatnonzero(np.diff(best, prepend=-1))
        edges = np.r_[start, firsts[changes[1:]] + self.spec.length // 4, end] / self.spec.rate_hz
        sums = np.add.reduceat(chances[np.arange(len(best)), best], changes)
        scores, names = sums / np.diff(changes, append=len(best)), [*self.labels, OTHER]
        return [
            Span(names[best[at]], float(edges[n]), float(edges[n + 1]), min(float(scores[n]), 1))
            for n, at in enumerate(changes)
        ]


def session_of(network: runtime.Network) -> runtime.Session:
    return runtime.Session(network, batch=_AT_ONCE)


def of(model: cards.Model) -> Recogniser:
    return _loaded(model.folder, model.card.sha256)


@lru_cache(2)
def _loaded(folder: Path, sha256: str) -> Recogniser:
    model = cards.load(folder, "motion")
    card, session = model.card, session_of(runtime.Saved(model, "ml.motion.export"))
    scales = safetensors.numpy.load_file(folder / cards.WEIGHTS)[SCALES]
    return Recogniser(session, Spec(**card.input), card.labels, scales, card.thresholds["other"])
