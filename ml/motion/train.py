"""`siteportal train motion`: activities from timed labels, and falls from trials that have one."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import torch

from ml import cards, splits
from ml.cards import About, Model
from ml.errors import BadInputError
from ml.media.sensors.vocabulary import ACC, GYRO, LINEAR, MAG
from ml.motion import evaluate, export, fall_training, falls, fit, material, network, recognising
from ml.motion import teach as teaching
from ml.motion.lessons import Lesson, Pool, named
from ml.motion.material import Labelled
from ml.motion.recognising import Recogniser
from ml.motion.signals import Spec
from ml.progress import Progress
from ml.teaching import replay

WINDOW_S, NETWORK = 5, "workernext"
_STEPS, _STEP_FOR_S = (400, 1500), 15  # more steps on few people would learn them by heart
_MOST_HZ = 25  # work has little above 12 Hz


def train(
    folders: Sequence[Path],
    out: Path,
    parent: Model | None,
    progress: Progress,
    about: About | None = None,
    steps: int | None = None,
    folds: int | None = None,
    as_paper: bool = False,
    window: str | None = None,
    kind: str | None = None,
    positions: Sequence[str] = (),
    thorough: bool = False,
) -> Model:
    """A parent is taught if the data has its sensors. Whatever else changes, its falls stay."""
    every = material.in_folders(folders, positions, progress)
    thorough = thorough or as_paper or bool(folds or window or kind)
    if parent and _has_sensors(every, parent) and replay.suits(parent, thorough):
        return teaching.teach(every, out, parent, progress, about, steps)
    kind = kind or NETWORK
    labelled_s = sum(span.end_s - span.start_s for each in every for span in each.spans)
    steps = steps or int(np.clip(labelled_s / _STEP_FOR_S, *_STEPS))
    spec = spec_of(every, int(window or WINDOW_S))
    lessons = evaluate.lessons(every, spec)
    labels = sorted(named(lessons, spec))
    if len(labels) < 2:
        raise BadInputError(
            f"It needs two activities, each with {spec.window_s} s or more in one piece."
        )
    is_alike = (
        parent
        and parent.card.network["kind"] == kind
        and _shape(Spec(**parent.card.input)) == _shape(spec)
    )
    teach = partial(taught, spec=spec, labels=labels, kind=kind, steps=0 if as_paper else steps)
    teach = partial(teach, parent=parent if is_alike else None)
    trials = fall_training.trials(every)
    figures = {"test": _crossed(every, lessons, trials, folds, teach, progress)} if folds else {}
    trained, recogniser = teach(lessons, progress=partial(progress, "Training"))
    watching = {**(falls.weights_of(parent) if parent else {}), **fall_training.taught(trials)}
    arrays = {falls.PREFIX + name: x for name, x in watching.items()} | network.arrays(trained)
    arrays |= teaching.remembered(trained, Pool(lessons, spec, labels))
    weights = safetensors.numpy.save(arrays | {recognising.SCALES: recogniser.scales})
    return cards.made(
        out,
        weights,
        parent,
        about,
        every,
        sense="motion",
        labels=labels,
        needs_teaching=[],
        input=asdict(spec),
        network={"kind": kind, "falls": sorted(watching)},
        thresholds={"other": recogniser.doubt},
        recipe={"steps": "paper" if as_paper else steps},
        figures=figures,
    )


def spec_of(recordings: Sequence[Labelled], window_s: int) -> Spec:
    """The sensors that every recording has."""
    worn = [each.streams for each in recordings if each.labels]
    if not worn:
        raise BadInputError("No recording has an activity's label.")
    shared = set.intersection(*({(s.position, s.kind) for s in its if not s.fault} for its in worn))
    shared -= {(position, LINEAR) for position, kind in shared if kind == ACC}
    if not (
        sensors := sorted([at, kind] for at, kind in shared if kind in (ACC, LINEAR, GYRO, MAG))
    ):
        faults = [s.fault for its in worn for s in its if s.fault]
        raise BadInputError(faults[0] if faults else "The recordings have no sensor in common.")
    if not all(position for position, _ in sensors):
        raise BadInputError("The files do not say where they were worn. Give --position.")
    used = [s for its in worn for s in its if [s.position, s.kind] in sensors]
    rate_hz = min(round(float(np.median([each.rate_hz for each in used]))), _MOST_HZ)
    if rate_hz * window_s < 8:
        raise BadInputError(f"A rate of {rate_hz} Hz is too low for windows of {window_s} s.")
    range_g = max(
        (float(np.abs(each.values).max()) for each in used if each.kind == ACC), default=0
    )
    return Spec(sensors, rate_hz, window_s, round(range_g, 2))


def taught(
    lessons: Sequence[Lesson],
    spec: Spec,
    labels: list[str],
    kind: str,
    steps: int,
    progress: Callable[[float], None],
    parent: Model | None = None,
) -> tuple[network.Network, Recogniser]:
    """With no `steps`, by the paper's recipe, which keeps a fifth of the people to stop by."""
    torch.manual_seed(0)
    fresh = network.Network(kind, spec, len(labels))
    if parent:
        fresh.body.load_state_dict(network.load(parent).body.state_dict())
    if steps:
        trained = fit.fit(fresh, pool := Pool(lessons, spec, labels), steps, progress)
    else:
        if len(people := sorted({each.group for each in lessons})) < 2:
            raise BadInputError("--paper needs two people or more to learn from.")
        pool, checked = (
            Pool([each for each in lessons if (each.group in people[::5]) == is_kept], spec, labels)
            for is_kept in (False, True)
        )
        trained = fit.as_paper(fresh, pool, checked, progress)
    session = recognising.session_of(export.of(trained, spec))
    return trained, Recogniser(session, spec, labels, pool.scales)


def _crossed(
    every: list[Labelled],
    lessons: list[Lesson],
    trials: list[fall_training.Trial],
    count: int,
    teach: Callable[..., tuple[Any, Recogniser]],
    progress: Progress,
) -> dict[str, Any]:
    if len({each.session for each in every if each.labels}) < count:
        raise BadInputError(f"There are too few groups for {count} folds.")
    fold_of = dict(zip((each.group for each in every), splits.folds(every, count), strict=True))
    tested, tried = [], []
    for fold in range(count):
        learnt = [each for each in lessons if fold_of[each.group] != fold]
        recogniser = teach(learnt, progress=partial(progress, f"Fold {fold + 1} of {count}"))[1]
        tested += [(recogniser, each) for each in lessons if fold_of[each.group] == fold]
        weights = fall_training.taught([each for each in trials if fold_of[each.group] != fold])
        tried += [(weights, each) for each in trials if fold_of[each.group] == fold]
    return evaluate.figures(tested) | {"falls": fall_training.figures(tried)}


def _has_sensors(every: Sequence[Labelled], model: Model) -> bool:
    """One recording that lacks them is a fault to name, and no reason to forget everything."""
    wanted = {tuple(each) for each in model.card.input["sensors"]}
    worn = [{(s.position, s.kind) for s in each.streams} for each in every if each.spans]
    return any(wanted <= its for its in worn)


def _shape(spec: Spec) -> tuple[Any, ...]:
    return spec.sensors, spec.rate_hz
