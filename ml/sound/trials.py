"""Plays labelled recordings, and mixtures of them, through the code that users run.

A trial keeps every run above the lower threshold, so it can be scored at any upper one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ml import spans
from ml.datasets import BACKGROUND, Example
from ml.media.audio import SAMPLE_RATE_HZ, Samples
from ml.sound import clips, scenes
from ml.sound.analyse import Listener
from ml.sound.features import FRAME_S
from ml.spans import Span

MIXTURES = 250
_SEED = 77


@dataclass(frozen=True)
class Trial:
    runs: list[Span]  # only of the classes, and in the time, whose truth is known
    truth: list[Span]
    example: Example | None = None  # None for a mixture
    peaks: dict[str, float] = field(default_factory=dict)


def run(listener: Listener, examples: Sequence[Example]) -> list[Trial]:
    listener = _keeping_all_above(listener, listener.thresholds.low)
    trials, cuts = [], list[clips.Clip]()
    for example in examples:
        samples = clips.read(example)
        trials.append(_of_example(listener, example, samples))
        cuts += clips.cut(example, samples)
    # A mixture may hold no sound that the model has no name for.
    shelf = scenes.Shelf([clip for clip in cuts if clip.labels <= set(listener.labels)])
    rng = np.random.default_rng(_SEED)
    for _ in range(MIXTURES if shelf.classes else 0):
        trials.append(_of_scene(listener, scenes.for_testing(shelf, listener.labels, rng)))
    return trials


def _keeping_all_above(listener: Listener, low: float) -> Listener:
    lenient = replace(listener.thresholds, low=low, high=dict.fromkeys(listener.labels, low))
    return replace(listener, thresholds=lenient)


def _of_example(listener: Listener, example: Example, samples: Samples) -> Trial:
    labelled = [(span.start_s, span.end_s) for span in example.spans]
    if example.weak:
        labelled = [(0, len(samples) / SAMPLE_RATE_HZ)]
    runs = [
        replace(span, start_s=start_s, end_s=end_s)
        for span in listener.spans(samples)
        if example.knows(span.label)
        for start_s, end_s in spans.intersect([(span.start_s, span.end_s)], labelled)
    ]
    every = _keeping_all_above(listener, 0).spans(samples)
    peaks = {
        label: max((span.score for span in every if span.label == label), default=0)
        for label in filter(example.knows, listener.labels)
    }
    return Trial(runs, [span for span in example.spans if span.label != BACKGROUND], example, peaks)


def _of_scene(listener: Listener, scene: scenes.Scene) -> Trial:
    columns = dict(zip(listener.labels, scene.truth.T, strict=True))
    known = [label for label, column in columns.items() if not np.isnan(column).any()]
    truth = [
        Span(label, round(start * FRAME_S, 2), round(end * FRAME_S, 2))
        for label in known
        for start, end in spans.runs(columns[label] == 1)
    ]
    return Trial([span for span in listener.spans(scene.samples) if span.label in known], truth)
