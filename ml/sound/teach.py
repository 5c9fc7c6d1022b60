"""Teaches a sound model more classes, or a site's own sounds, in about a minute."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ml import cards
from ml.datasets import Example
from ml.media.audio import SAMPLE_RATE_HZ
from ml.progress import Progress
from ml.sound import augment, clips, fit, weights
from ml.sound.clips import Clip
from ml.sound.network import PLACE, Crnn
from ml.teaching import memory, replay
from ml.teaching.memory import Rows
from ml.training import DEVICE, Parts

STEPS = (50, 200)
RECIPE = replay.Recipe(replay.ANY_OF, PLACE, steps=1000, noise=0.4, tolerance=0.4)
_SCENES, _FRAMES_KEPT = 16, 12  # in a step, and of each scene
_REMEMBERED, _HIGH = 5000, 0.7


def teach(
    examples: Sequence[Example],
    out: Path,
    parent: cards.Model,
    progress: Progress,
    about: cards.About | None,
    steps: int | None,
) -> cards.Model:
    labels = cards.extended(parent, {label for each in examples for label in each.labels})
    cuts = [clip for example in examples for clip in clips.cut(example, clips.read(example))]
    cuts = [_of_new_alone(clip, {*labels} - {*parent.card.labels}) for clip in cuts]
    length_s = sum(len(clip.samples) for clip in cuts) / SAMPLE_RATE_HZ
    steps = steps or int(np.clip(2 * length_s, *STEPS))
    heard = _heard(weights.load(parent).to(DEVICE), cuts, labels, steps, _FRAMES_KEPT)
    site = replay.gathered(heard, steps, replay.part(progress, 0, 0.8))
    arrays = replay.taught(parent, labels, site, RECIPE, replay.part(progress, 0.8, 1))
    high = dict.fromkeys(labels, _HIGH) | parent.card.thresholds["high"]
    thresholds = parent.card.thresholds | {"high": high}
    return replay.saved(out, parent, arrays, labels, examples, about, thresholds=thresholds)


def _of_new_alone(clip: Clip, new: set[str]) -> Clip:
    """Teaching that a new sound is not an old one would cost the old one dear."""
    is_new = clip.labels and clip.labels <= new
    return replace(clip, checked=frozenset(filter(clip.knows, new))) if is_new else clip


def remembered(
    network: Crnn, cuts: Sequence[Clip], labels: Sequence[str], steps: int
) -> dict[str, Any]:
    """A frame from each of many scenes."""
    steps = min(steps, _REMEMBERED // _SCENES)
    return memory.arrays(memory.joined(_heard(network, cuts, labels, steps, 1)), PLACE)


def _heard(
    network: Crnn, cuts: Sequence[Clip], labels: Sequence[str], steps: int, frames: int
) -> Iterator[Rows]:
    rng: Generator = np.random.default_rng(0)
    mixer = augment.Mixer(cuts, labels, 0.15, rng)
    parts = Parts()

    def described(joined: int, mel: Tensor, beats: Tensor) -> tuple[Tensor, Tensor]:
        lower = torch.cat([network.eval().lower(few) for few in mel.split(4)])
        return network.described(lower, beats, math.gcd(joined, len(mel)))

    for step in range(steps):
        mel, beats, truth = fit.stacked(mixer, _SCENES)
        inner, logits = parts.forward(partial(described, 1 + step % 2), mel, beats)
        kept = np.arange(_SCENES)[:, None], rng.integers(augment.FRAMES, size=(_SCENES, frames))
        yield Rows(*(x[kept].flatten(0, 1) for x in (inner, logits, truth)))
