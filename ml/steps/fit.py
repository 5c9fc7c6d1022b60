"""The training loop, on short stretches that are spliced together at random.

A network that saw whole runs would learn their order, and then see a step where one is missing.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import nn

from ml.detection.boxes import Floats
from ml.pose.skeletons import BODY, PARENTS
from ml.steps import features
from ml.steps.features import Motion
from ml.steps.network import Network
from ml.steps.runs import UNLABELLED

_BATCH, _FRAMES = 8, 160
_RATE = 4e-3


@dataclass(frozen=True)
class Lesson:
    motion: Motion
    classes: NDArray[np.int64]  # of each frame: 0 for background, or UNLABELLED


def fit(
    network: Network, lessons: Sequence[Lesson], steps: int, progress: Callable[[float], None]
) -> Network:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network, rng = network.to(device).train(), np.random.default_rng(0)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, steps + 10, pct_start=0.15)
    known = [(each, np.flatnonzero(each.classes != UNLABELLED)) for each in lessons]
    counts = np.bincount(np.concatenate([each.classes[frames] for each, frames in known]))
    weights = torch.tensor(counts.clip(1) ** -0.4, dtype=torch.float32, device=device)
    for step in range(steps):
        joints, classes = zip(*(_spliced(rng, known) for _ in range(_BATCH)), strict=True)
        logits = network(torch.from_numpy(np.stack(joints)).to(device))
        truth = torch.from_numpy(np.stack(classes)).to(device)
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits, truth, weights).backward()
        optimiser.step()
        schedule.step()
        progress((step + 1) / steps)
    return network.cpu().eval()


def _spliced(
    rng: Generator, known: Sequence[tuple[Lesson, NDArray[np.intp]]]
) -> tuple[Floats, Floats]:
    places, travel, classes = list[Floats](), list[Floats](), list[Floats]()
    while sum(map(len, classes)) < _FRAMES:
        lesson, labelled = known[int(rng.integers(len(known)))]
        pace = np.exp(rng.normal(0, 0.15))
        at = rng.choice(labelled) + pace * (np.arange(length := rng.integers(50, 140)) - length / 2)
        at = at[(at >= 0) & (at <= len(lesson.motion) - 1)]
        before, share = at.astype(int), (at % 1).astype(np.float32)[:, None, None]
        its = lesson.motion.places
        between = its[before] * (1 - share) + its[np.ceil(at).astype(int)] * share
        varied = _varied(rng, between, lesson.motion.travel[at.round().astype(int)] * pace)
        places.append(varied[0])
        travel.append(varied[1])
        classes.append(lesson.classes[at.round().astype(int)])
    joints = features.channels(np.concatenate(places)[:_FRAMES], np.concatenate(travel)[:_FRAMES])
    return joints, np.concatenate(classes)[:_FRAMES]


def _varied(rng: Generator, places: Floats, travel: Floats) -> tuple[Floats, Floats]:
    """Another build, another camera, a shakier pose model, and now and then a hidden limb."""
    if rng.random() < 0.5:
        places, travel = features.mirrored(places, travel)
    view = np.diag(np.exp(rng.normal(0, (0.13, 0.05)))) + rng.normal(0, 0.04, (2, 2))
    bones = np.nan_to_num(places - places[:, PARENTS[:BODY]])
    places = places + bones * rng.normal(0, 0.08, (BODY, 1)) + rng.normal(0, 0.02, (BODY, 2))
    places = (places + rng.normal(0, rng.uniform(0, 0.02), places.shape)) @ view
    if rng.random() < 0.15:
        limb = ([3, 4], [6, 7], [9, 10, 12, 13], [10, 13], [0])[rng.integers(5)]
        places[rng.integers(len(places) + 1) * rng.integers(2) :, limb] = np.nan
    return places, travel @ view * np.exp(rng.normal(0, 0.2))
