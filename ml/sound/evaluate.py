"""Scores a sound model on recordings that it has not heard."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from sklearn.metrics import average_precision_score

from ml import cards, splits
from ml.cards import Model
from ml.datasets import Example
from ml.errors import BadInputError
from ml.metrics import Tally
from ml.sound import analyse, clips, trials
from ml.sound.trials import Trial

WELL_COVERED = 7  # sessions that a class needs to count towards the headline


@dataclass
class Results:
    """Counts, which can be added to by several models, each on its own unseen recordings."""

    tags: Tally = field(default_factory=Tally)
    segments: Tally = field(default_factory=Tally)
    events: Tally = field(default_factory=Tally)
    timed_segments: Tally = field(default_factory=Tally)
    peaks: dict[str, list[tuple[bool, float]]] = field(default_factory=lambda: defaultdict(list))
    in_background: list[set[str]] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)
    mixtures: int = 0

    def add(self, tried: Iterable[Trial], high: Mapping[str, float]) -> Self:
        """`high` is each class's upper threshold."""
        for trial in tried:
            found = [run for run in trial.runs if run.score >= high[run.label]]
            if not (example := trial.example):
                self.segments.add_segments(trial.truth, found)
                self.events.add_events(trial.truth, found)
                self.mixtures += 1
                continue
            self.examples.append(example)
            self.tags.add_tags(example.labels, tags := {span.label for span in found})
            if not example.weak:
                self.timed_segments.add_segments(trial.truth, found)
            if not example.labels:
                self.in_background.append(tags)
            for label, peak in trial.peaks.items():
                self.peaks[label].append((label in example.labels, peak))
        return self

    def flagged(self, label: str | None = None) -> float | None:
        """The share of background recordings in which this class, or any, was found."""
        return _mean(label in tags if label else bool(tags) for tags in self.in_background)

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
            "background_flagged": self.flagged(),
            "segment_f1": _rounded(self.segments.f1()),
            "event_f1": _rounded(self.events.f1()),
            "timed_segment_f1": _rounded(self.timed_segments.f1()),
            "classes": classes,
        }

    def _average_precision(self, label: str) -> float | None:
        if not any(is_true for is_true, _ in self.peaks[label]):
            return None
        return float(average_precision_score(*zip(*self.peaks[label], strict=True)))


def on_folders(model: Model, folders: Sequence[Path], _progress: object) -> dict[str, Any]:
    return evaluate(model, clips.examples_in(folders))


def evaluate(model: Model, examples: Sequence[Example]) -> dict[str, Any]:
    """The fields of `siteportal evaluate sound`."""
    if not (fresh := cards.unseen(model, examples)):
        raise BadInputError(
            f"All {len(examples)} recordings are left out: {model.card.version} was trained on "
            f"their groups or sessions. Its figures on unseen ones are in its card, in "
            f"{model.folder}."
        )
    listener = analyse.listener(model)
    results = Results().add(trials.run(listener, fresh), listener.thresholds.high)
    return {"left_out": len(examples) - len(fresh)} | results.figures(examples)


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return _rounded(sum(known) / len(known)) if known else None


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 3)
