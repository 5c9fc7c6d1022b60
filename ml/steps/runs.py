"""Labelled recordings of a procedure, and faulty runs cut from them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ml import datasets
from ml.datasets import BACKGROUND, Example
from ml.pose import reading
from ml.pose.skeletons import Poses
from ml.progress import Progress
from ml.spans import Interval, Span
from ml.steps.decoding import bouts, frames_of
from ml.steps.lessons import UNLABELLED

MAX_HOURS = 100


@dataclass(frozen=True)
class Run:
    example: Example
    poses: Poses

    @property
    def spans(self) -> list[Span]:
        """A clip with one label and no times is that step throughout."""
        weak = self.example.weak if len(self.example.weak) == 1 else ()
        whole = [Span(label, 0, self.poses.duration_s) for label in weak]
        return sorted(self.example.spans or whole, key=lambda span: span.start_s)

    @property
    def steps(self) -> list[Span]:
        return [span for span in self.spans if span.label != BACKGROUND]

    @property
    def order(self) -> tuple[str, ...]:
        return tuple(bout[0].label for bout in bouts(self.steps))

    def classes(self, labels: Sequence[str], frames: int) -> NDArray[np.int64]:
        """Of each frame. A step that is not among the labels is left unlabelled."""
        classes, numbers = np.full(frames, UNLABELLED), [BACKGROUND, *labels]
        for span in sorted(self.spans, key=lambda span: span.label != BACKGROUND):
            number = numbers.index(span.label) if span.label in numbers else UNLABELLED
            classes[frames_of(span)] = number
        return classes


def in_folders(folders: Sequence[Path], progress: Progress) -> list[Run]:
    read = datasets.Allowance(MAX_HOURS).reader(
        lambda path: reading.read(path, partial(progress, f"Reading {path.name}"))
    )
    examples = datasets.load(folders, lambda path: read(path).duration_s)
    return [Run(example, read(example.path)) for example in examples]


def usual_order(runs: Sequence[Run], labels: Sequence[str]) -> list[str]:
    """The commonest among the runs that have the most steps."""
    most = max(len(set(run.order)) for run in runs)
    order = Counter(run.order for run in runs if len(set(run.order)) == most).most_common(1)[0][0]
    return [*order, *(label for label in labels if label not in order)]


def faulty(run: Run) -> Iterator[tuple[str, Poses]]:
    """With each step cut out, and with each two neighbours swapped. Cuts fall between steps."""
    steps = bouts(run.steps)
    cuts_s = [(before[-1].end_s + after[0].start_s) / 2 for before, after in pairwise(steps)]
    parts = list(pairwise([0, *cuts_s, run.poses.duration_s]))
    for index in range(len(parts) if len(parts) > 1 else 0):
        yield "missing", _spliced(run.poses, parts[:index] + parts[index + 1 :])
        if index:
            swapped = [*parts[: index - 1], parts[index], parts[index - 1], *parts[index + 1 :]]
            yield "swapped", _spliced(run.poses, swapped)


def _spliced(poses: Poses, parts: Sequence[Interval]) -> Poses:
    frames, times_s, done_s = [], [], 0.0
    for start_s, end_s in parts:
        frames.append(np.flatnonzero((poses.times_s >= start_s) & (poses.times_s < end_s)))
        times_s.append(poses.times_s[frames[-1]] - start_s + done_s)
        done_s += end_s - start_s
    taken = np.concatenate(frames)
    return Poses(np.concatenate(times_s), poses.joints[taken], poses.people[taken], done_s)
