"""The detector's part in teaching: its anchors as rows for an adapter."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ml.detection import fit, samples
from ml.detection.detector import anchors
from ml.detection.learning import keep_freed_memory
from ml.detection.network import BINS, PLACE, Network
from ml.teaching import memory, replay
from ml.teaching.memory import Rows
from ml.training import DEVICE, Parts

_SIDES = 4 * BINS  # an anchor's first outputs: for each side of its box, how many cells away
_CORE = 0.5  # the anchors in this much of a box's width and height answer for it
_TAKEN = (40, 24, 32)  # from each picture: anchors of things, those that it suspects, and any
_FOUND = 0.4
_REMEMBERED = 1900


def _chances(logits: Tensor) -> Tensor:
    sides = logits[:, :_SIDES].unflatten(1, (4, BINS)).softmax(-1).flatten(1)
    return torch.cat([sides, logits[:, _SIDES:].sigmoid()], 1)


def _loss(logits: Tensor, truth: Tensor) -> Tensor:
    """A box matters as much as there is something in it."""
    sides = logits[:, :_SIDES].unflatten(1, (4, BINS)).log_softmax(-1).flatten(1)
    placed = -(sides * truth[:, :_SIDES]).sum(1) * truth[:, _SIDES:].nan_to_num().amax(1)
    return placed + replay.ANY_OF.loss(logits[:, _SIDES:], truth[:, _SIDES:])


RECIPE = replay.Recipe(replay.Outputs(_chances, _loss), PLACE, steps=3000, noise=0.2)


def remembered(network: Network, lesson: fit.Lesson, steps: int) -> dict[str, Any]:
    """Mostly anchors that it takes for something."""
    rows = memory.joined(seen(network, lesson, min(steps, 800 // fit.BATCH), lesson.labels))
    network.cpu()
    odds = rows.logits[:, _SIDES:].float().sigmoid().amax(1) + 0.05
    return memory.arrays(rows[odds.multinomial(min(_REMEMBERED, len(rows)))], PLACE)


@torch.no_grad()
def seen(
    network: Network, lesson: fit.Lesson, steps: int, shown: Collection[str]
) -> Iterator[Rows]:
    """It learns to find more only of the classes that real photos have `shown`."""
    keep_freed_memory()
    network.to(DEVICE, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
    is_shown = [label in shown for label in lesson.labels]
    parts = Parts()
    for pictures, known, targets in fit.batches(lesson, 0, range(steps)):
        inner, logits = parts.forward(lambda some: network.described(some.float()), pictures)
        taken = []
        for at in range(len(pictures)):
            its = targets[at, targets[at, :, 0] >= 0]
            things = its[:, 1:] * samples.SIDE_PX, its[:, 0]
            truth, is_thing = _truth(known[at], *things, logits[at, :, _SIDES:].sigmoid(), is_shown)
            is_free = ~is_thing & (truth[:, _SIDES:] == 0).any(1)
            suspicion = logits[at, :, _SIDES:].amax(1).sigmoid() ** 0.5
            odds = (is_thing * 1.0, is_free * suspicion, is_free * 1.0)
            chosen = [
                each.multinomial(min(count, int(each.count_nonzero())))
                for each, count in zip(odds, _TAKEN, strict=True)
                if each.any()
            ]
            taken += [Rows(inner[at], logits[at], truth)[some] for some in chosen]
        yield memory.joined(taken)


def _truth(
    known: Tensor, things: Tensor, classes: Tensor, said: Tensor, is_shown: list[bool]
) -> tuple[Tensor, Tensor]:
    """(anchors, outputs), and which anchors answer for something. Boxes are a centre and a size.

    A small thing wins over a large one. What the network finds already is left as it finds it.
    """
    grid = torch.from_numpy(anchors(samples.SIDE_PX, samples.SIDE_PX).astype(np.float32))
    strides, places = grid[:, 2:], grid[:, :2] * grid[:, 2:]
    sides = torch.full((len(grid), 4, BINS), torch.nan)
    there = torch.where(known == samples.KNOWN, 0, torch.nan)
    is_thing = torch.zeros(len(grid), dtype=torch.bool)
    for at in things[:, 2:].prod(1).argsort(descending=True).tolist():
        offset, half, label = places - things[at, :2], things[at, 2:] / 2, int(classes[at])
        cells = torch.cat([half + offset, half - offset], 1) / strides
        is_fit = (cells.amax(1) < BINS - 1) & (half.max() >= strides[:, 0].sub(8).clamp(0) * 1.5)
        is_core = is_fit & (offset.abs() <= (half * _CORE).maximum(strides / 2)).all(1)
        is_near = (offset.abs() < half).all(1) & ~(there[:, label] > 0)
        if label < said.shape[1] and (not is_shown[label] or (said[is_near, label] > _FOUND).any()):
            there[is_near, label] = torch.nan
            is_thing |= is_near & (said[:, label] > _FOUND / 3)
            continue
        # The farther from its middle, the worse an anchor's box, and the less it should be heard.
        there[is_near, label] = 0
        is_thing |= is_core | (is_near & (torch.rand(len(grid)) < is_core.sum() / is_near.sum()))
        off_centre = (offset.abs() / half.maximum(strides)).amax(1)
        there[is_core, label] = 0.95 - 0.8 * off_centre[is_core]
        from_bins = cells[is_core, :, None].clamp(0) - torch.arange(BINS)
        sides[is_core] = (1 - from_bins.abs()).clamp(0)
    return torch.cat([sides.flatten(1), there], 1), is_thing
