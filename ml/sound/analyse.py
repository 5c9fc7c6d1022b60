"""Finds activities in sound of any length, in constant memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from itertools import batched, compress, count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ml import cards, runtime, spans
from ml.cards import Model
from ml.media import audio
from ml.media.audio import SAMPLE_RATE_HZ, Samples
from ml.sound import features, rhythm
from ml.sound.decoding import Scores, Thresholds
from ml.sound.features import FRAME, FRAME_S
from ml.spans import Interval, Span

CONTEXT_S = 10  # what `resume` wants on either side

# The network hears a window with a margin on either side, whose scores are thrown away.
_WINDOW, _MARGIN = 768 * FRAME, 24 * FRAME
_WINDOWS_IN_A_STRETCH = 2
_SILENT = 10 ** (-80 / 20)  # a peak below this holds no work
_NO_SIGNAL = 0.5 / 32768  # not even a microphone's own hiss
_LEAST_SILENCE_S = 1.2


@dataclass(frozen=True)
class Stretch:
    """Some sound and what is in it. A span that goes on comes again, longer, in the next one."""

    start_s: float
    samples: Samples
    spans: list[Span]
    heard: list[Interval]  # where there was a signal at all

    @property
    def end_s(self) -> float:
        return self.start_s + len(self.samples) / SAMPLE_RATE_HZ


@dataclass(frozen=True)
class Listener:
    session: runtime.Session
    labels: Sequence[str]
    thresholds: Thresholds

    def scores(self, samples: Samples) -> Scores:
        """Smoothed, for each frame of a piece that is short enough to hear at once."""
        return next(self._each_scores([samples]))

    def _each_scores(self, pieces: Sequence[Samples]) -> Iterator[Scores]:
        soundings = [_above(samples, _SILENT) for samples in pieces]
        heard = self.session.run_each(map(_inputs, compress(pieces, map(np.any, soundings))))
        for sounding in soundings:
            if sounding.any():
                yield self.thresholds.smooth(next(heard)[0][: len(sounding)]) * sounding[:, None]
            else:
                yield np.zeros((len(sounding), len(self.labels)), np.float32)

    def _scored(self, blocks: Iterable[Samples]) -> Iterator[tuple[Samples, Scores]]:
        """Each window, without its margins."""
        for some in self.session.batches.gathered(_windows(blocks)):
            every = list(self._each_scores([wide for wide, _ in some]))  # which frees the spectra
            for (wide, core), scores in zip(some, every, strict=True):
                yield wide[core], scores[core.start // FRAME : core.stop // FRAME]

    def stream(self, blocks: Iterable[Samples]) -> Iterator[Stretch]:
        """Windows lie on a fixed grid, so the result does not depend on the blocks' sizes."""
        going: list[Span] = []
        groups = batched(self._scored(blocks), _WINDOWS_IN_A_STRETCH, strict=False)
        for first, group in zip(count(0, _WINDOW * _WINDOWS_IN_A_STRETCH), groups):
            samples, scores = map(np.concatenate, zip(*group, strict=True))
            runs = spans.merge(
                going + self.thresholds.candidates(scores, self.labels, first // FRAME)
            )
            stretch = _stretch(first, samples, filter(self.thresholds.passes, runs))
            going = [run for run in runs if run.end_s >= stretch.end_s - spans.TOUCH_S]
            yield stretch

    def resume(self, samples: Samples, new: Interval, earlier: Sequence[Span]) -> Stretch:
        """For a live chunk at `new`, with the sound round it. A run that goes on from a span found
        `earlier` has already passed the upper threshold."""
        skip = min(_MARGIN, int(new[0] * SAMPLE_RATE_HZ)) // FRAME
        runs = self.thresholds.candidates(self.scores(samples)[skip:], self.labels, skip)
        touching = [run for run in runs if run.end_s >= new[0] and run.start_s <= new[1]]
        kept = [r for r in touching if self.thresholds.passes(r) or any(map(r.overlaps, earlier))]
        stretch = _stretch(0, samples, kept)
        return replace(stretch, heard=spans.intersect(stretch.heard, [new]))

    def spans(self, samples: Samples) -> list[Span]:
        return spans.merge(span for stretch in self.stream([samples]) for span in stretch.spans)


@lru_cache(8)
def _session(folder: Path, sha256: str) -> runtime.Session:
    return runtime.Session(runtime.Saved(cards.load(folder, "sound"), "ml.sound.export"))


def listener(model: Model, min_score: float | None = None) -> Listener:
    """The model is loaded once in a process."""
    card = model.card
    thresholds = Thresholds(**card.thresholds)
    if min_score is not None:
        thresholds = replace(thresholds, high=dict.fromkeys(card.labels, min_score))
    return Listener(_session(model.folder, card.sha256), card.labels, thresholds)


def analyse_file(
    path: Path, model: Model, min_score: float | None, report: Callable[[float], None]
) -> dict[str, Any]:
    """The fields of `siteportal analyze sound`. `report` is told the share that is done."""
    stated_s = audio.probe(path).duration_s
    found: list[Span] = []
    done_s = 0.0
    for stretch in listener(model, min_score).stream(audio.blocks(path)):
        found += stretch.spans
        done_s = stretch.end_s
        report(min(1, done_s / stated_s) if stated_s else 0)
    return {"duration_s": round(done_s, 3), "spans": [asdict(span) for span in spans.merge(found)]}


def _inputs(samples: Samples) -> runtime.Inputs:
    padded = np.pad(samples, (0, -len(samples) % (FRAME * rhythm.STRIDE)), mode="reflect")
    return features.power_spectra(padded), rhythm.rhythm(padded)


def _windows(blocks: Iterable[Samples]) -> Iterator[tuple[Samples, slice]]:
    """Each window with its margins, and where in that the window itself lies."""
    held, lead = np.zeros(0, np.float32), 0
    parts: list[Samples] = []
    for block in blocks:
        parts.append(block)
        if len(held) + sum(map(len, parts)) < lead + _WINDOW + _MARGIN:
            continue
        held, parts = np.concatenate([held, *parts]), []
        while len(held) >= lead + _WINDOW + _MARGIN:
            yield held[: lead + _WINDOW + _MARGIN], slice(lead, lead + _WINDOW)
            held, lead = held[lead + _WINDOW - _MARGIN :], _MARGIN
    held = np.concatenate([held, *parts])
    while len(held) > lead:
        yield held, slice(lead, lead + _WINDOW)
        held, lead = held[lead + _WINDOW - _MARGIN :], _MARGIN


def _stretch(first: int, samples: Samples, found: Iterable[Span]) -> Stretch:
    start_s, end_s = first / SAMPLE_RATE_HZ, (first + len(samples)) / SAMPLE_RATE_HZ
    signal = spans.runs(_above(samples, _NO_SIGNAL))
    heard = [(start_s + a * FRAME_S, min(end_s, start_s + b * FRAME_S)) for a, b in signal]
    inside = [replace(span, end_s=min(span.end_s, round(end_s, 3))) for span in found]
    return Stretch(
        start_s, samples, [s for s in inside if s.end_s - s.start_s > spans.TOUCH_S], heard
    )


def _above(samples: Samples, level: float) -> NDArray[np.bool_]:
    """For each frame, whether its peak passes the level or it lies in a short pause."""
    peaks = np.maximum.reduceat(np.abs(samples), np.arange(0, len(samples), FRAME))
    return spans.bridged(peaks > level, _LEAST_SILENCE_S / FRAME_S)
