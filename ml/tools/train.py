"""`siteportal train tools`: the classifier, which outlines tools to paste, then the detector."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch

from ml import cards, splits
from ml.cards import About, Model
from ml.detection import fit as detection
from ml.detection import network, samples
from ml.detection.boxes import Floats
from ml.detection.datasets import Photo
from ml.detection.teach import remembered
from ml.errors import BadInputError
from ml.progress import Progress
from ml.teaching import replay
from ml.tools import classifier, crops, evaluate, examples, fit, scenes, teach
from ml.tools.classes import LABELS
from ml.tools.classifier import Classifier
from ml.tools.examples import Outlined
from ml.tools.scenes import Scenes
from ml.training import DEVICE, Parts

TRUNK = "tf_efficientnet_b1.ns_jft_in1k"
STEPS = {cards.PRETRAINED: 3000, "further": 300}
LEAST = {cards.PRETRAINED: 25, "further": 10}  # real examples, or a class needs teaching
_ROUNDS = (0.25, 0.5)  # the classifier's steps, beside the detector's
_MOST_RENDERED = 1200
_THUMB_PX = 64  # a class that is known only from such pictures is seen in anything of its shape
_CREDIT = {
    "name": "EfficientNet with Noisy Student weights, pretrained on ImageNet and JFT",
    "by": "Google; timm's port by Ross Wightman",
    "licence": "Apache-2.0",
}


@dataclass(frozen=True)
class Material:
    folders: Sequence[Path]
    learnt: list[Photo]
    held: list[Photo]
    labels: list[str]


def train(
    folders: Sequence[Path],
    out: Path,
    parent: Model | None,
    progress: Progress,
    about: About | None = None,
    steps: int | None = None,
    hold_out: int | None = None,
    leave_out: Collection[str] = (),
    size: str | None = None,
    rendered: bool = False,
    thorough: bool = False,
) -> Model:
    if size and parent:
        raise BadInputError("--classifier needs --from pretrained.")
    if rendered and not (hold_out or leave_out):
        raise BadInputError("--rendered needs --hold-out or --leave-out, which give it a test.")
    material = gathered(folders, parent, hold_out, leave_out)
    if parent and replay.suits(parent, thorough):
        model = teach.teach(
            folders, material.learnt, set(material.labels), out, parent, progress, about, steps
        )
    else:
        model = _trained(material, out, parent, progress, about, steps, size)
    if not material.held:
        return model
    return cards.with_figures(
        model, {"test": evaluate.on_folders(model, folders, progress, rendered)}
    )


def _trained(
    material: Material,
    out: Path,
    parent: Model | None,
    progress: Progress,
    about: About | None,
    steps: int | None,
    size: str | None,
) -> Model:
    labels, steps = material.labels, steps or STEPS["further" if parent else cards.PRETRAINED]
    trunks = {"trunk": TRUNK, "classifier": classifier.TRUNKS[size or "b0"]}
    torch.manual_seed(0)
    if parent:
        namer, finder = classifier.load(parent, labels), network.load(parent, labels)
    else:
        namer = Classifier(trunks["classifier"], len(labels), pretrained=True)
        finder = network.Network(TRUNK, len(labels), pretrained=True)
    namer, source = teach_classifier(namer, material, steps, progress, bool(parent))
    lesson = detection.Lesson(source, labels)
    finder = detection.fit(finder, lesson, steps, partial(progress, "Detector"), bool(parent))
    weights = network.arrays(finder) | cards.halved(namer.state_dict(), classifier.PREFIX)
    weights |= teach.remembered(namer, source, labels, steps) | remembered(finder, lesson, steps)
    return saved(safetensors.numpy.save(weights), material, trunks, parent, about, steps, out)


def gathered(
    folders: Sequence[Path], parent: Model | None, hold_out: int | None, leave_out: Collection[str]
) -> Material:
    photos = examples.photos_in(folders)
    if unknown := set(leave_out) - {photo.group for photo in photos}:
        raise BadInputError(f"There is no group {min(unknown)} to leave out.")
    kept = [photo for photo in photos if photo.group not in leave_out]
    tested = {photo.group for photo in splits.split(kept, 0, hold_out)[1]} if hold_out else set()
    tested |= set(leave_out)
    learnt = [photo for photo in photos if photo.group not in tested]
    plain = [*examples.product_shots(folders), *examples.class_only(folders)]
    shown = [
        each
        for each in [*(p.picture for p in photos), *plain]
        if max(each.pixels.shape) > _THUMB_PX
    ]
    counts = Counter(label for each in shown for label in each.boxes.labels.tolist())
    least = LEAST["further" if parent else cards.PRETRAINED]
    labels = {label for label, count in counts.items() if count >= least}
    labels |= set(parent.card.labels if parent else ())
    only_corrects = parent and learnt and not counts
    if not (only_corrects or any(photo.labels & labels for photo in learnt)):
        raise BadInputError(
            f"It needs {least} boxes of some tool, in groups that are not held out."
        )
    return Material(folders, learnt, [p for p in photos if p.group in tested], sorted(labels))


def teach_classifier(
    namer: Classifier, material: Material, steps: int, progress: Progress, is_trained: bool
) -> tuple[Classifier, Scenes]:
    """A new one first learns from the outlines that there are. Then it guesses the others."""
    folders, labels = material.folders, material.labels
    sizes = Counter(photo.group for photo in material.learnt)
    real = [(examples.outlined(p), sizes[p.group] ** -0.35) for p in material.learnt]
    real += [(each, 1.0) for each in examples.product_shots(folders)]
    unboxed = [each for each in examples.class_only(folders) if each.boxes.labels[0] in labels]
    unboxed = _unlike_the_held(namer, unboxed, material)
    made = list(scenes.rendered(min(20 + steps, _MOST_RENDERED)))
    source_of = partial(Scenes, grounds=examples.backgrounds(folders), rendered=made, labels=labels)

    def learn(source: Scenes, share: float, is_again: bool) -> Classifier:
        count, stage = max(round(steps * share), 1), "Classifier" + ", again" * is_again
        return fit.fit(namer, source, unboxed, labels, count, partial(progress, stage), is_again)

    def guessed() -> Scenes:
        boxed = [(its, 0.7) for each in unboxed if (its := fit.with_box(namer, each))]
        return source_of(
            [(fit.with_outlines(namer, each), weight) for each, weight in real] + boxed
        )

    if not is_trained:
        namer = learn(source_of(real), _ROUNDS[0], False)
    source = guessed()
    namer = learn(source, _ROUNDS[1], True)
    return namer, source if is_trained else guessed()


def _unlike_the_held(namer: Classifier, unboxed: list[Outlined], its: Material) -> list[Outlined]:
    """Pictures with only a class have no groups. One goes if the photo most like it is held out."""
    if not (unboxed and its.held):
        return unboxed

    def looks(pictures: Sequence[np.ndarray]) -> Floats:
        side, found, parts = crops.SIDE_PX, [], Parts()
        for at in range(0, len(pictures), fit.BATCH):
            some = [samples.squared(each, side) for each in pictures[at : at + fit.BATCH]]
            given = torch.from_numpy(np.stack(some)).permute(0, 3, 1, 2)
            found += parts.forward(lambda x: [namer.trunk(namer.scaling(x.float()))], given)
        return torch.nn.functional.normalize(torch.cat(found)).numpy()

    namer.to(DEVICE).eval()
    boxed = looks([photo.picture.pixels for photo in its.learnt + its.held])
    nearest = (looks([each.pixels for each in unboxed]) @ boxed.T).argmax(1)
    return [each for each, at in zip(unboxed, nearest, strict=True) if at < len(its.learnt)]


def saved(
    weights: bytes,
    material: Material,
    trunks: dict[str, str],
    parent: Model | None,
    about: About | None,
    steps: int,
    out: Path,
) -> Model:
    labels = material.labels
    return cards.made(
        out,
        weights,
        parent,
        about,
        material.learnt,
        _CREDIT,
        sense="tools",
        labels=labels,
        needs_teaching=[label for label in LABELS if label not in labels],
        input={"crop_px": crops.SIDE_PX},
        network=(parent.card.network if parent else trunks) | {"rivals": labels},
        thresholds={"box": 0.55},
        recipe={"steps": steps},
    )
