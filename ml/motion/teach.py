"""Teaches a wearable model more activities, or a site's own way of doing them."""

import copy
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ml import cards
from ml.errors import BadInputError
from ml.motion import evaluate, fall_training, falls, network, recognising
from ml.motion.classes import NOT_WORN, OTHER
from ml.motion.lessons import BATCH, Pool, named
from ml.motion.material import Labelled
from ml.motion.network import PLACE, Network
from ml.motion.signals import Spec
from ml.progress import Progress
from ml.teaching import memory, replay
from ml.teaching.memory import Rows
from ml.training import DEVICE, Parts

STEPS = 300
RECIPE = replay.Recipe(replay.ONE_OF, PLACE)
_REMEMBERED = 4000


def teach(
    every: Sequence[Labelled],
    out: Path,
    parent: cards.Model,
    progress: Progress,
    about: cards.About | None,
    steps: int | None,
) -> cards.Model:
    spec, steps = Spec(**parent.card.input), steps or STEPS
    lessons = evaluate.lessons(every, spec)
    marked = {label for each in every for label in each.labels} - {OTHER, NOT_WORN}
    short = sorted(marked - named(lessons, spec) - set(parent.card.labels))
    if short or not any(any(each.stretches(spec.length)) for each in lessons):
        what = short[0] if short else "an activity"
        raise BadInputError(f"It needs {spec.window_s} s or more of {what} in one piece.")
    labels = cards.extended(parent, marked)
    pool = Pool(lessons, spec, labels)
    before = recognising.of(parent)
    pool.scales = before.scales
    if spec.is_any_way:
        for at in np.flatnonzero(~pool.hanging.any(1)):
            pool.hanging[at] = before.usual_hang(lessons[at].signal)
        # In use it will mostly know how the arm hangs, though a clip with no walking does not say.
        is_added = pool.classes >= len(parent.card.own_labels)
        pool.is_any_hang = is_added & ~pool.hanging[pool.lessons].any(1)
    felt = _felt(network.load(parent), pool, steps)
    site = replay.gathered(felt, steps, replay.part(progress, 0, 0.35))
    arrays = replay.taught(parent, labels, site, RECIPE, replay.part(progress, 0.35, 1))
    watching = fall_training.taught(fall_training.trials(every))
    arrays |= {falls.PREFIX + name: x for name, x in watching.items()}
    shape = parent.card.network | {"falls": sorted({*parent.card.network["falls"], *watching})}
    return replay.saved(out, parent, arrays, labels, every, about, network=shape)


def remembered(trained: Network, pool: Pool) -> dict[str, Any]:
    return memory.arrays(memory.joined(_felt(trained, pool, _REMEMBERED // BATCH)), PLACE)


def _felt(trained: Network, pool: Pool, steps: int) -> Iterator[Rows]:
    rng, parts, placed = np.random.default_rng(1), Parts(), copy.deepcopy(trained).to(DEVICE)
    for _ in range(steps):
        windows, classes = pool.varied(rng)
        inner, logits = parts.forward(placed.described, torch.from_numpy(windows))
        yield Rows(inner, logits, torch.eye(pool.other + 1)[classes])
