"""Scores a sound model on recordings that it has not heard, through the code that users run."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.metrics import average_precision_score

from ml import spans, splits
from ml.cards import Model
from ml.datasets import BACKGROUND, Example
from ml.errors import BadInputError
from ml.media.audio import SAMPLE_RATE_HZ, Samples
from ml.metrics import Tally
from ml.sound import analyse, clips, scenes
from ml.sound.analyse import Listener
from ml.sound.features import FRAME_S
from ml.spans import Span

WELL_COVERED = 7  # sessions that a class needs to count towards the headline
MIXTURES = 250
_SEED = 77


@dataclass
class Results:
    """Counts, which can be added to by several models, each on its own unseen recordings."""

    tags: Tally = field(default_factory=Tally)
    segments: Tally = field(default_factory=Tally)
    events: Tally = field(default_factory=Tally)
    timed_segments: Tally = field(default_factory=Tally)
    peaks: dict[str, list[tuple[bool, float]]] = field(default_factory=lambda: defaultdict(list))
    flagged: list[bool] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)
    mixtures: int = 0

    def add(
        self,
        listener: Listener,
        examples: Sequence[Example],
    ) -> None:
        cuts: list[clips.Clip] = []
        for example in examples:
            samples = clips.read(example)
            self._add_example(listener, example, samples)
            cuts += clips.cut(example, samples)
        self.examples += examples
        # Mixtures need the truth for every class, and no sound that the model has no name for.
        known = set(listener.labels)
        shelf = scenes.Shelf([clip for clip in cuts if clip.labels <= known])
        rng = np.random.default_rng(_SEED)
        for _ in range(MIXTURES if shelf.classes else 0):
            self._add_scene(listener, scenes.for_testing(shelf, listener.labels, rng))

    def _add_example(self, listener: Listener, example: Example, samples: Samples) -> None:
        lenient = replace(listener.thresholds, low=0, high=dict.fromkeys(listener.labels, 0))
        heard, every = listener.spans(samples), replace(listener, thresholds=lenient).spans(samples)
        labelled = [(span.start_s, span.end_s) for span in example.spans]
        if example.weak:
            labelled = [(0, len(samples) / SAMPLE_RATE_HZ)]
        found = [
            replace(span, start_s=start_s, end_s=end_s)
            for span in heard
            if example.knows(span.label)
            for start_s, end_s in spans.intersect([(span.start_s, span.end_s)], labelled)
        ]
        if not example.weak:
            self.timed_segments.add_segments(
                [s for s in example.spans if s.label != BACKGROUND], found
            )
        self.tags.add_tags(example.labels, (span.label for span in found))
        if not example.labels:
            self.flagged.append(bool(found))
        for label in filter(example.knows, listener.labels):
            peak = max((span.score for span in every if span.label == label), default=0)
            self.peaks[label].append((label in example.labels, peak))

    def _add_scene(self, listener: Listener, scene: scenes.Scene) -> None:
        columns = dict(zip(listener.labels, scene.truth.T, strict=True))
        known = [label for label, column in columns.items() if not np.isnan(column).any()]
        truth = [
            Span(label, round(start * FRAME_S, 2), round(end * FRAME_S, 2))
            for label in known
            for start, end in spans.runs(columns[label] == 1)
        ]
        found = [span for span in listener.spans(scene.samples) if span.label in known]
        self.segments.add_segments(truth, found)
        self.events.add_events(truth, found)
        self.mixtures += 1

    def figures(self, everything: Sequence[Example]) -> dict[str, Any]:
        """`everything` is the whole data set: it says which classes are well covered."""
        sessions, tested = (
            splits.sessions_by_class(everything),
            splits.sessions_by_class(self.examples),
        )
        classes = {
            label: {
                "sessions": len(sessions[label]),
                "test_sessions": len(tested.get(label, ())),
                "test_clips": self.tags.true[label],
                "tagging_f1": _rounded(self.tags.f1(label)),
                "average_precision": _rounded(self._average_precision(label)),
                "segment_f1": _rounded(self.segments.f1(label)),
                "event_f1": _rounded(self.events.f1(label)),
            }
            for label in sorted(sessions)
        }
        headline = [x for x in classes if len(sessions[x]) >= WELL_COVERED] or list(classes)
        return {
            "clips": len(self.examples),
            "mixtures": self.mixtures,
            "headline_classes": headline,
            "tagging_f1": _mean(self.tags.f1(label) for label in headline),
            "map": _mean(map(self._average_precision, headline)),
            "background_flagged": _mean(self.flagged),
            "segment_f1": _rounded(self.segments.f1()),
            "event_f1": _rounded(self.events.f1()),
            "timed_segment_f1": _rounded(self.timed_segments.f1()),
            "classes": classes,
        }

    def _average_precision(self, label: str) -> float | None:
        if not any(is_true for is_true, _ in self.peaks[label]):
            return None
        return float(average_precision_score(*zip(*self.peaks[label], strict=True)))


def unseen(model: Model, examples: Sequence[Example]) -> list[Example]:
    groups, sessions = set(model.card.groups), set(model.card.sessions)
    return [e for e in examples if e.group not in groups and e.session not in sessions]


def evaluate(model: Model, examples: Sequence[Example]) -> dict[str, Any]:
    """The fields of `siteportal evaluate sound`."""
    if not (fresh := unseen(model, examples)):
        raise BadInputError(
            f"All {len(examples)} recordings are left out: {model.card.version} was trained on "
            f"their groups or sessions. Its figures on unseen ones are in its card, in "
            f"{model.folder}."
        )
    results = Results()
    results.add(analyse.listener(model), fresh)
    return {"left_out": len(examples) - len(fresh)} | results.figures(examples)


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return _rounded(sum(known) / len(known)) if known else None


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 3)
