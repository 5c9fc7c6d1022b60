"""`siteportal train steps`. There is no starter: each procedure is learnt from its own runs."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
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
from ml.progress import Progress
from ml.steps import (
    decoding,
    evaluate,
    export,
    familiarity,
    features,
    fit,
    methods,
    network,
    procedures,
    recognising,
    runs,
    shapes,
)
from ml.steps.features import RATE_HZ
from ml.steps.lessons import UNLABELLED, Lesson
from ml.steps.procedures import Procedure
from ml.steps.recognising import MEMORY, Recogniser
from ml.steps.runs import Run

STEPS = 2400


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
    shape = parent.card.network if parent else shapes.PAPER if as_paper else shapes.SMALL
    groups = procedures.apart(every, procedures.on(parent.card)[0].labels if parent else ())
    teach, learnt = partial(_teach, shape=shape, parent=parent, steps=steps), []
    arrays: dict[str, Any] = {}
    for number, its in enumerate(groups):
        own = sorted({label for run in its for label in run.order})
        procedure = Procedure(own, runs.usual_order(its, own), {}, procedures.digest(its, steps))
        methods.in_order(",".join(procedure.order))
        if kept := _unchanged(parent, procedure):
            trained, recogniser = kept
        else:
            trained, recogniser = teach(its, partial(progress, "Training"), own)
        thresholds = {"unknown": recogniser.memory.farthest, **asdict(recogniser.habits)}
        learnt.append(replace(procedure, thresholds=thresholds))
        stored = network.arrays(trained) | {MEMORY: recogniser.memory.seconds.astype(np.float16)}
        arrays |= {procedures.prefix(number) + name: x for name, x in stored.items()}
    first, *others = learnt
    teach = partial(teach, labels=first.labels)
    figures = {"test": _crossed(groups[0], folds, teach, first.order, progress)} if folds else {}
    return cards.made(
        out,
        safetensors.numpy.save(arrays),
        parent,
        about,
        [run.example for run in every],
        sense="steps",
        labels=labels,
        needs_teaching=[],
        input={"rate_hz": RATE_HZ, "order": first.order, "others": list(map(asdict, others))},
        network=shape,
        thresholds=first.thresholds,
        recipe={"steps": steps, "digest": first.digest},
        figures=figures,
    )


def _unchanged(
    parent: Model | None, procedure: Procedure
) -> tuple[network.Network, Recogniser] | None:
    """The parent's, if it was learnt from these very runs."""
    for number, each in enumerate(procedures.on(parent.card) if parent else ()):
        if parent and each.digest == procedure.digest:
            return network.load(parent)[number], recognising.of(parent).parts[number]
    return None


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
        shared = [len({*labels} & {*each.labels}) for each in procedures.on(parent.card)]
        learnt = network.load(parent)[int(np.argmax(shared))].state_dict()
        fresh.load_state_dict(
            {n: x for n, x in learnt.items() if ".head.2." not in n}, strict=False
        )
    trained = fit.fit(fresh, lessons, steps, progress)
    memory = familiarity.remember(
        [lesson.motion for lesson in every], [r.example.group for r in taught]
    )
    session = runtime.Session(export.of(trained))
    return trained, Recogniser(session, labels, memory, decoding.habits([r.steps for r in taught]))


def _lesson(run: Run, labels: Sequence[str]) -> Lesson:
    motion = features.motion(run.poses)
    return Lesson(motion, np.where(motion.is_in_view, run.classes(labels, len(motion)), UNLABELLED))
