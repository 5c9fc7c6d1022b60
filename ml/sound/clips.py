"""Labelled stretches of sound: what training and testing scenes are mixed from."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ml import datasets, spans
from ml.datasets import BACKGROUND, Example
from ml.errors import BadInputError
from ml.media import audio
from ml.media.audio import SAMPLE_RATE_HZ, Samples
from ml.sound.features import FRAME, FRAME_S

MAX_EXAMPLE_S = 3600
MAX_HOURS = 100  # of one training, which holds them all: 23 GB
_ACTIVE_WITHIN_DB = 18
_PAUSE_S = 1.2  # between two blows of a hammer, it is still hammering


@dataclass(frozen=True, eq=False)
class Clip:
    samples: Samples
    labels: frozenset[str]
    checked: frozenset[str] | None  # the classes that were looked for; None means all
    session: str
    group: str = ""

    def knows(self, label: str) -> bool:
        return self.checked is None or label in self.checked or label in self.labels

    @cached_property
    def active(self) -> NDArray[np.bool_]:
        """For each frame, whether the clip's main sound is going on."""
        frames = np.pad(self.samples, (0, -len(self.samples) % FRAME)).reshape(-1, FRAME)
        power = np.square(frames).mean(axis=1)
        loud = power >= np.quantile(power, 0.95) / 10 ** (_ACTIVE_WITHIN_DB / 10)
        return spans.bridged(loud, _PAUSE_S / FRAME_S)


def examples_in(folders: Sequence[Path], is_enclosed: bool = False) -> list[Example]:
    """The headers are added up first, since reading so much would take long."""
    stated_s: list[float] = []

    def stated(path: Path) -> float:
        with suppress(BadInputError):  # the second pass names every fault
            stated_s.append(audio.probe(path).duration_s or 0)
        return math.inf

    with suppress(BadInputError):
        datasets.load(folders, stated, is_enclosed)
    datasets.Allowance(MAX_HOURS).take(sum(stated_s))
    return datasets.load(
        folders, lambda path: len(audio.read(path, MAX_EXAMPLE_S)) / SAMPLE_RATE_HZ, is_enclosed
    )


def read(example: Example) -> Samples:
    return audio.read(example.path, MAX_EXAMPLE_S)


def cut(example: Example, samples: Samples) -> Iterator[Clip]:
    """The whole file if it has a weak label, and each stretch that has one set of timed labels."""
    if example.weak:
        yield Clip(samples, example.labels, example.checked, example.session, example.group)
    edges = sorted({time for span in example.spans for time in (span.start_s, span.end_s)})
    for start_s, end_s in pairwise(edges):
        labels = frozenset(s.label for s in example.spans if s.start_s <= start_s < s.end_s)
        stretch = samples[round(start_s * SAMPLE_RATE_HZ) : round(end_s * SAMPLE_RATE_HZ)]
        if labels and len(stretch) >= FRAME:
            yield Clip(
                stretch, labels - {BACKGROUND}, example.checked, example.session, example.group
            )
