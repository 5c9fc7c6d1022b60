"""The default recipe: fine-tune on overlapping mixtures, whose truth is known for every frame."""

import copy
import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy, binary_cross_entropy_with_logits
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from ml.sound import augment, features, rhythm
from ml.sound.clips import Clip
from ml.sound.network import Crnn, clip_scores
from ml.training import Parts

Report = Callable[[float], None]
_REMEMBERED_SCENES = 4096
_JOINED = (1, 2, 4)


@dataclass(frozen=True)
class Recipe:
    steps: int = 1200
    batch: int = 32
    rate: float = 1e-3
    reuse: int = 3  # times that a scene is learnt from: making one costs more than that does
    simulated: float = 0.3
    positive_weight: float = 2
    weak_weight: float = 0.5
    audioset_weight: float = 50  # holding to the trunk's 527 outputs keeps what it knows
    from_scratch: bool = False  # nothing is frozen, and there is no trunk to hold to


def fit(
    network: Crnn,
    clips: Sequence[Clip],
    labels: Sequence[str],
    recipe: Recipe,
    rng: Generator,
    report: Report,
) -> Crnn:
    """Returns a running average of the weights, which does better than the last of them."""
    teacher = copy.deepcopy(network).eval()
    mixer = augment.Mixer(clips, labels, recipe.simulated, rng)
    untaught = [label not in mixer.real.classes for label in labels]
    optimiser = torch.optim.Adam(groups := _parameter_groups(network, recipe))
    rates = [group["lr"] for group in groups]
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rates, recipe.steps + 20, pct_start=0.1, final_div_factor=1
    )
    average_by = get_ema_multi_avg_fn(max(0, 1 - 5 / recipe.steps))
    average = AveragedModel(network, multi_avg_fn=average_by)
    bank: deque[tuple[Tensor, ...]] = deque(maxlen=_REMEMBERED_SCENES)
    network.train()
    network.features.train(recipe.from_scratch)  # the trunk's statistics stay as they are
    making, learning = Parts(), Parts()

    def loss_of(joined: int, *batch: Tensor) -> Tensor:
        x, beats, truth, audioset = (each.float() for each in batch)
        x = network.lower(x) if recipe.from_scratch else x
        logits, audioset_logits = network.upper(x, beats, math.gcd(joined, len(x)))
        loss = frame_loss(logits, truth, recipe.positive_weight)
        loss += recipe.weak_weight * weak_loss(logits, weak_truth(truth))
        if not recipe.from_scratch:
            loss += recipe.audioset_weight * binary_cross_entropy_with_logits(
                audioset_logits, audioset
            )
        return loss

    for step in range(recipe.steps):
        if step % recipe.reuse == 0 or step < 20:
            bank.extend(zip(*_lessons(mixer, teacher, untaught, recipe, making), strict=True))
        chosen = [bank[index] for index in rng.integers(len(bank), size=recipe.batch)]
        batch = map(torch.stack, zip(*chosen, strict=True))
        learning.backward(optimiser, partial(loss_of, int(rng.choice(_JOINED))), *batch)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
        average.update_parameters(network)
        report((step + 1) / recipe.steps)
    network.load_state_dict(average.module.state_dict())
    return network


def frame_loss(logits: Tensor, truth: Tensor, positive_weight: float) -> Tensor:
    """NaN in the truth is a class that nobody looked for: it adds nothing."""
    weight = logits.new_tensor(positive_weight)
    return binary_cross_entropy_with_logits(
        logits, truth.nan_to_num(), ~truth.isnan(), pos_weight=weight
    )


def weak_loss(logits: Tensor, truth: Tensor) -> Tensor:
    """The paper's loss, on (batch, classes) truth for whole clips, masked in the same way."""
    pooled = clip_scores(logits.sigmoid()).clamp(1e-6, 1 - 1e-6)
    return binary_cross_entropy(pooled, truth.nan_to_num(), (~truth.isnan()).float())


def weak_truth(truth: Tensor) -> Tensor:
    """Present if it is anywhere. Absent only if it is known to be absent everywhere."""
    return torch.where((truth == 1).any(dim=1), 1, truth.amax(dim=1))


def stacked(
    mixer: augment.Mixer,
    count: int,
    altered: Callable[[NDArray], NDArray] = lambda mel: mel,
) -> tuple[Tensor, ...]:
    """New scenes as a batch: their mel power, their rhythm and their truth."""
    scenes = [mixer.scene() for _ in range(count)]
    return tuple(
        torch.from_numpy(np.stack(arrays))
        for arrays in (
            [altered(features.mel_power(scene.samples)) for scene in scenes],
            [rhythm.rhythm(scene.samples) for scene in scenes],
            [scene.truth for scene in scenes],
        )
    )


def _lessons(
    mixer: augment.Mixer, teacher: Crnn, untaught: Sequence[bool], recipe: Recipe, parts: Parts
) -> tuple[Tensor, ...]:
    """A batch of new scenes: the network's input, their rhythm, their truth, the trunk's view."""
    masked = partial(augment.spec_augment, rng=mixer.rng)
    mel, beats, truth = stacked(mixer, recipe.batch, masked)
    if recipe.from_scratch:
        return mel, beats, truth, truth

    def heard(mel: Tensor, beats: Tensor) -> list[Tensor]:
        x = torch.cat([teacher.lower(few) for few in mel.split(4)])  # a few fit the CPU's cache
        return [x.half(), *(logits.sigmoid() for logits in teacher.upper(x, beats))]

    x, own, audioset = parts.forward(heard, mel, beats)
    # Where the data has no example of a class that the parent knew, the parent's word stands.
    truth = torch.where(truth.new_tensor(untaught).bool() & (truth != 1), own, truth)
    return x, beats.half(), truth, audioset.half()


def _parameter_groups(network: Crnn, recipe: Recipe) -> list[dict]:
    for parameter in network.lower_parameters():
        parameter.requires_grad_(recipe.from_scratch)
    paces = {"features": 1 if recipe.from_scratch else 0.5, "gru": 1, "outputlayer": 1}
    return [
        {"params": list(part.parameters()), "lr": recipe.rate * paces.get(name, 3)}
        for name, part in network.named_children()
    ]
