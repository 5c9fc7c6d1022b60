"""`siteportal train steps`. There is no starter: each procedure is learnt from its own runs."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import torch

from ml import cards, runtime, splits
from ml.cards import About, Model
from ml.datasets import BACKGROUND
from ml.errors import BadInputError
from ml.steps import (
    decoding,
    evaluate,
    export,
    familiarity,
    features,
    fit,
    methods,
    network,
    runs,
    shapes,
)
from ml.steps.features import RATE_HZ
from ml.steps.lessons import UNLABELLED, Lesson
from ml.steps.recognising import MEMORY, Recogniser
from ml.steps.runs import Run

STEPS = 2400

Progress = Callable[[str, float], None]


def train(
    folders: Sequence[Path],
    out: Path,
    parent: Model | None,
    progress: Progress,
    about: About | None = None,
    steps: int | None = None,
    folds: int | None = None,
    as_paper: bool = False,
) -> Model:
    """With `folds`, the card's figures are from that many models, each tested on other people."""
    every, steps = runs.in_folders(folders, progress), steps or STEPS
    labels = sorted({label for run in every for label in run.order})
    if forgotten := sorted(set(parent.card.labels if parent else ()) - set(labels)):
        raise BadInputError(
            f"It would forget {', '.join(forgotten)}. Give it those runs too, or leave out --from."
        )
    order = runs.usual_order(every, labels)
    methods.in_order(",".join(order))
    shape = parent.card.network if parent else shapes.PAPER if as_paper else shapes.SMALL
    teach = partial(_teach, labels=labels, shape=shape, parent=parent, steps=steps)
    figures = {"test": _crossed(every, folds, teach, order, progress)} if folds else {}
    trained, recogniser = teach(every, partial(progress, "Training"))
    memory = {MEMORY: recogniser.memory.seconds.astype(np.float16)}
    weights = safetensors.numpy.save(network.arrays(trained) | memory)
    return cards.made(
        out,
        weights,
        parent,
        about,
        [run.example for run in every],
        sense="steps",
        labels=labels,
        needs_teaching=[],
        input={"rate_hz": RATE_HZ, "order": order},
        network=shape,
        thresholds={"unknown": recogniser.memory.farthest, **asdict(recogniser.habits)},
        recipe={"steps": steps},
        figures=figures,
    )


def _crossed(
    every: list[Run], count: int, teach: Callable[..., Any], order: list[str], progress: Progress
) -> dict[str, Any]:
    if len({run.example.session for run in every}) < count:
        raise BadInputError(f"There are too few groups for {count} folds.")
    placed = list(zip(every, splits.folds([r.example for r in every], count), strict=True))
    tested = []
    for fold in range(count):
        learnt = [run for run, its in placed if its != fold]
        recogniser = teach(learnt, partial(progress, f"Fold {fold + 1} of {count}"))[1]
        tested += [(recogniser, run) for run, its in placed if its == fold]
    return evaluate.figures(tested, order)


def _teach(
    taught: Sequence[Run],
    progress: Callable[[float], None],
    labels: list[str],
    shape: dict[str, Any],
    parent: Model | None,
    steps: int,
) -> tuple[network.Network, Recogniser]:
    every = [_lesson(run, labels) for run in taught]
    lessons = [lesson for lesson in every if (lesson.classes >= 0).any()]
    seen = {int(number) for lesson in lessons for number in np.unique(lesson.classes)}
    for number, label in enumerate([BACKGROUND, *labels]):
        if number not in seen:
            raise BadInputError(
                f"No time is labelled {label} with a worker in view, and some must be."
            )
    torch.manual_seed(0)
    fresh = network.Network(len(labels) + 1, **shape)
    if parent:
        learnt = network.load(parent).state_dict()
        fresh.load_state_dict(
            {n: x for n, x in learnt.items() if ".head.2." not in n}, strict=False
        )
    trained = fit.fit(fresh, lessons, steps, progress)
    memory = familiarity.remember(
        [lesson.motion for lesson in every], [r.example.group for r in taught]
    )
    logits = runtime.Session(export.to_onnx(trained)).run
    return trained, Recogniser(logits, labels, memory, decoding.habits([r.steps for r in taught]))


def _lesson(run: Run, labels: Sequence[str]) -> Lesson:
    motion = features.motion(run.poses)
    return Lesson(motion, np.where(motion.is_in_view, run.classes(labels, len(motion)), UNLABELLED))
