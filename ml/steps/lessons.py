"""What the network is shown: runs with their steps shuffled, as other people might do them.

A network that saw whole runs would learn their order, and then see a step where one is missing.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ml.detection.boxes import Floats
from ml.pose.skeletons import BODY, PARENTS
from ml.steps import features
from ml.steps.features import Motion

UNLABELLED = -100  # as PyTorch's loss skips it
FRAMES = 320
_PARTS_REPEATS = 0.1  # the chance of a cut between two goes at one step
_LIMBS = ([3, 4], [6, 7], [9, 10, 12, 13], [10, 13], [0])

Classes = NDArray[np.int64]


@dataclass(frozen=True)
class Lesson:
    motion: Motion
    classes: Classes  # of each frame: 0 for background, or UNLABELLED


def stretches(rng: Generator, lessons: Sequence[Lesson]) -> Iterator[tuple[Floats, Classes]]:
    """Without end: the network's input for `FRAMES` frames, and their classes."""
    places = np.concatenate([each.motion.places for each in lessons])
    travel = np.concatenate([each.motion.travel for each in lessons])
    classes = np.concatenate([each.classes for each in lessons])
    firsts = np.cumsum([0, *(len(each.classes) for each in lessons)])
    while True:
        drawn = rng.permutation(len(lessons))
        plan = np.concatenate([_shuffled(rng, lessons[i].classes, firsts[i]) for i in drawn])
        plan = np.roll(plan, rng.integers(FRAMES), 0)
        for stretch in rng.permutation(np.resize(plan, (len(plan) // FRAMES + 1, FRAMES, 2))):
            at, pace = stretch.T
            nearest, share = at.round().astype(int), (at % 1)[:, None, None]
            if (classes[nearest] != UNLABELLED).any():
                its = places[at.astype(int)] * (1 - share) + places[np.ceil(at).astype(int)] * share
                yield _varied(rng, its, travel[nearest] * pace[:, None]), classes[nearest]


def _shuffled(rng: Generator, classes: Classes, first: int) -> Floats:
    """(frames, 2): where each is from, if the run's begin at `first`, and the pace there.

    Cuts fall between steps, so that each keeps the movement that leads into it and out of it.
    """
    edges = np.flatnonzero(np.diff(classes.clip(0), prepend=0, append=0))
    steps = [(start, end) for start, end in pairwise(edges) if classes[start] > 0]
    cuts = [
        end + round((start - end) * rng.uniform(0.2, 0.8))
        for (before, end), (start, _) in pairwise(steps)
        if classes[before] != classes[start] or rng.random() < _PARTS_REPEATS
    ]
    parts = np.array([[0, *cuts], [*cuts, len(classes)]]).T
    frames = np.concatenate([np.arange(*part) for part in rng.choice(parts, len(parts))])
    pace = np.exp(rng.normal(0, 0.25) + 0.15 * _drift(rng, 3 * len(frames), 15))
    along = np.cumsum(pace) - pace[0]
    along = along[along < len(frames)]
    at = (frames[along.astype(int)] + along % 1).clip(max=len(classes) - 1)
    return np.column_stack([first + at, pace[: len(at)]])


def _varied(rng: Generator, places: Floats, travel: Floats) -> Floats:
    """Another build, another camera, a shakier pose model, and now and then something hidden."""
    if rng.random() < 0.5:
        places, travel = features.mirrored(places, travel)
    view = np.diag(np.exp(rng.normal(0, (0.13, 0.05)))) + rng.normal(0, 0.04, (2, 2))
    bones = np.nan_to_num(places - places[:, PARENTS[:BODY]])
    places = places + bones * rng.normal(0, 0.12, (BODY, 1)) + rng.normal(0, 0.04, (BODY, 2))
    places += 0.03 * _drift(rng, FRAMES, 8, BODY, 2)
    places = (places + rng.normal(0, rng.uniform(0, 0.02), places.shape)) @ view
    if rng.random() < 0.15:
        places[rng.integers(FRAMES) * rng.integers(2) :, _LIMBS[rng.integers(len(_LIMBS))]] = np.nan
    places[np.repeat(rng.random(FRAMES // 8) < 0.05, 8)] = np.nan
    return features.channels(places, travel @ view * np.exp(rng.normal(0, 0.2)))


def _drift(rng: Generator, frames: int, every: int, *shape: int) -> Floats:
    """Noise that changes slowly: (frames, *shape)"""
    knots = rng.normal(size=(*shape, frames // every + 2))
    before, past = np.divmod(np.arange(frames), every)
    share = past / every
    return np.moveaxis(knots[..., before] * (1 - share) + knots[..., before + 1] * share, -1, 0)
