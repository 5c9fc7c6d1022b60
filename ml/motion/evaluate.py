"""`siteportal evaluate motion`: on people whom the model has not seen."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ml import cards, spans
from ml.cards import Model
from ml.datasets import BACKGROUND
from ml.errors import BadInputError
from ml.metrics import Tally
from ml.motion import fall_training, falls, material, recognising, signals
from ml.motion.classes import OTHER
from ml.motion.lessons import Lesson
from ml.motion.material import Labelled
from ml.motion.recognising import Recogniser
from ml.motion.signals import Spec
from ml.progress import Progress


def on_folders(
    model: Model,
    folders: Sequence[Path],
    progress: Progress,
    positions: Sequence[str] = (),
) -> dict[str, Any]:
    every = material.in_folders(folders, positions, progress)
    if not (unseen := cards.unseen(model, every)):
        raise BadInputError(
            "The model trained on all of these people, so there is nothing to test."
        )
    recogniser, weights = recognising.of(model), falls.weights_of(model)
    found = figures([(recogniser, each) for each in lessons(unseen, recogniser.spec)])
    found["falls"] = fall_training.figures(
        [(weights, each) for each in fall_training.trials(unseen)]
    )
    return found | {"left_out": len(every) - len(unseen)}


def lessons(recordings: Sequence[Labelled], spec: Spec) -> list[Lesson]:
    found = []
    for each in recordings:
        if each.spans:
            try:
                signal = signals.resampled(signals.needed(each.streams, spec), spec.rate_hz)
            except BadInputError as error:
                raise BadInputError(f"{each.name}: {error}") from error
            found.append(Lesson(signal, each.spans, each.group))
    return found


def figures(tested: Sequence[tuple[Recogniser, Lesson]]) -> dict[str, Any]:
    """`accuracy` is of the spans, by the second. `windows` is of each window's own best guess."""
    seconds, windows = Tally(), list[bool]()
    for recogniser, lesson in tested:
        names = [*recogniser.labels, OTHER]
        truth = [spans.Span(_name(s.label), s.start_s, s.end_s) for s in lesson.spans]
        rate = lesson.signal.rate_hz
        true, said = (
            _each_second(its, len(lesson.signal.values) // rate)
            for its in (truth, recogniser.spans(lesson.signal))
        )
        is_scored = (true != "") & _recorded(lesson, len(true))
        seconds.add(true[is_scored], said[is_scored], true[is_scored & (true == said)])
        windows += _windows_right(recogniser, lesson, names)
    return {
        "people": len({lesson.group for _, lesson in tested}),
        "accuracy": round(seconds.hits.total() / seconds.true.total(), 3) if seconds.true else None,
        "windows": round(float(np.mean(windows)), 3) if windows else None,
        "classes": {
            label: {
                "seconds": count,
                "recall": round(seconds.hits[label] / count, 3),
                "precision": round(seconds.hits[label] / max(seconds.found[label], 1), 3),
            }
            for label, count in sorted(seconds.true.items())
        },
    }


def _windows_right(recogniser: Recogniser, lesson: Lesson, names: list[str]) -> list[bool]:
    length = recogniser.spec.length
    firsts = signals.firsts(lesson.signal.runs, length)
    said = np.array(names)[recogniser.each_window(lesson.signal, firsts).argmax(1)]
    return [
        right
        for label, start, end in lesson.stretches(length)
        for right in said[(firsts >= start) & (firsts + length <= end)] == _name(label)
    ]


def _name(label: str) -> str:
    return OTHER if label == BACKGROUND else label


def _each_second(found: Sequence[spans.Span], count: int) -> np.ndarray:
    labels = np.full(count, "", object)
    for span in found:
        labels[round(span.start_s) : round(span.end_s)] = span.label
    return labels


def _recorded(lesson: Lesson, count: int) -> np.ndarray:
    rate = lesson.signal.rate_hz
    return (
        _each_second(
            [spans.Span("-", a / rate, b / rate) for a, b in lesson.signal.recorded], count
        )
        != ""
    )
