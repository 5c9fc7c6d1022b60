"""`siteportal train excavation`: the detector, then the digging classifier, then their card."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import safetensors.numpy
import torch

from ml import cards, splits
from ml.cards import About, Model
from ml.detection import export, fit, network
from ml.detection.datasets import Photo
from ml.detection.detector import Detector
from ml.detection.teach import remembered
from ml.errors import BadInputError
from ml.excavation import action, evaluate, scene, spotting, teach
from ml.excavation.classes import FAMILIES, LABELS, POSTURES
from ml.excavation.pictures import Backdrops, Pictures, plausible
from ml.progress import Progress
from ml.simulate import machines
from ml.simulate.machines import Rig
from ml.teaching import replay

TRUNK = "mobilenetv3_large_100.ra_in1k"
STEPS = {cards.PRETRAINED: 3000, "further": 300}
_SECOND_ROUND = 0.15
LEAST_BOXES = 10  # a class with fewer real examples needs teaching
_TRUNK_CREDIT = {
    "name": f"timm's {TRUNK}, pretrained on ImageNet",
    "by": "Ross Wightman",
    "licence": "Apache-2.0",
}


def train(
    folders: Sequence[Path],
    out: Path,
    parent: Model | None,
    progress: Progress,
    about: About | None = None,
    steps: int | None = None,
    hold_out: int | None = None,
    rendered: bool = False,
    thorough: bool = False,
) -> Model:
    if rendered and not hold_out:
        raise BadInputError("--rendered needs --hold-out, for backgrounds that were not learnt.")
    photos, rigs = evaluate.photos_in(folders), machines.found_in(folders)
    learnt, held = splits.split(photos, 0, hold_out) if hold_out else (photos, [])
    if not learnt:
        raise BadInputError("There are too few groups to hold any out.")
    labels = _labels(learnt, parent)
    if parent and replay.suits(parent, thorough):
        model = teach.teach(learnt, rigs, set(labels), out, parent, progress, about, steps)
    else:
        steps = steps or STEPS["further" if parent else cards.PRETRAINED]
        trained = teach_detector(learnt, rigs, labels, parent, steps, progress)
        model = finish(trained, labels, learnt, rigs, parent, about, steps, out, progress)
    return measured(model, folders, progress, rendered) if held else model


def measured(model: Model, folders: Sequence[Path], progress: Progress, rendered: bool) -> Model:
    figures = evaluate.on_folders(model, folders, progress, rendered)
    return cards.with_figures(model, {"test": figures})


def _labels(photos: Sequence[Photo], parent: Model | None) -> list[str]:
    boxed = Counter(label for photo in photos for label in photo.boxes.labels.tolist())
    if not boxed.keys() & set(LABELS) and boxed:
        raise BadInputError(f"No box has one of the classes {', '.join(LABELS)}.")
    known = parent.card.labels if parent else ()
    labels = [label for label in LABELS if label in known or boxed[label] >= LEAST_BOXES]
    if "forearm" not in labels:
        raise BadInputError(f"A new model needs {LEAST_BOXES} boxes or more of a machine's parts.")
    return labels


def teach_detector(
    photos: Sequence[Photo],
    rigs: Sequence[Rig],
    labels: Sequence[str],
    parent: Model | None,
    steps: int,
    progress: Progress,
) -> network.Network:
    source = Pictures([photo.picture for photo in photos], rigs)
    lesson = fit.Lesson(source, labels, FAMILIES, fit.Gaps(source.pictures, POSTURES, plausible))
    torch.manual_seed(0)
    start = network.load(parent, labels) if parent else network.Network(TRUNK, len(labels), True)
    if not parent:
        start = fit.fit(start, lesson, steps, partial(progress, "Training the detector"), False)
        source.pictures[:] = [photo.picture for photo in photos]  # a better teacher guesses afresh
        steps = max(round(steps * _SECOND_ROUND), 1)
    return fit.fit(start, lesson, steps, partial(progress, "Refining the detector"), True)


def finish(
    trained: network.Network,
    labels: list[str],
    photos: Sequence[Photo],
    rigs: Sequence[Rig],
    parent: Model | None,
    about: About | None,
    steps: int,
    out: Path,
    progress: Progress,
) -> Model:
    """A model that goes on from another keeps its classifier, which sees only boxes."""
    lesson = fit.Lesson(Pictures([photo.picture for photo in photos], rigs), labels, FAMILIES)
    arrays = network.arrays(trained) | remembered(trained, lesson, steps)
    if parent:
        arrays = safetensors.numpy.load_file(parent.folder / cards.WEIGHTS) | arrays
    else:
        detector = Detector(export.of(trained), labels, POSTURES)
        backdrops = Backdrops([photo.picture for photo in photos])
        episodes = min(action.EPISODES, max(steps, 40))
        for name, forest in action.teach(detector, rigs, backdrops, episodes, progress).items():
            arrays |= forest.arrays(name)
    weights = safetensors.numpy.save(arrays)
    return cards.made(
        out,
        weights,
        parent,
        about,
        photos,
        _TRUNK_CREDIT,
        sense="excavation",
        labels=labels,
        needs_teaching=[label for label in LABELS if label not in labels],
        input={"longest_px": spotting.LONGEST_PX, "every_s": scene.EVERY_S},
        network={"trunk": parent.card.network["trunk"] if parent else TRUNK, "rivals": POSTURES},
        thresholds={"box": 0.3},
        recipe={"steps": steps},
    )
