"""The training loop: Ultralytics' loss, masked where a class was not looked for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import Dataset

from ml.detection import boxes, export, samples
from ml.detection.boxes import Boxes
from ml.detection.datasets import Picture
from ml.detection.detector import Detector
from ml.detection.learning import Learner, drawn, quickly
from ml.detection.network import Network
from ml.detection.samples import Sample
from ml.detection.yolo import v8DetectionLoss
from ml.training import DEVICE

BATCH = {"cpu": 8, "cuda": 48}[DEVICE]
_TAUGHT_AT = 0.55  # of the way through, the network fills the gaps in its own labels
_TEACHER_SURE = 0.5
_SUSPECTED = 0.25  # where nobody looked, a score above this is not held against the network


@dataclass(frozen=True)
class Gaps:
    """For the network to fill in the classes that nobody looked for."""

    pictures: list[Picture]  # those that the source draws on, which are changed in place
    rivals: Sequence[str]
    plausible: Callable[[Boxes, set[str]], Boxes]  # drops unlikely boxes of those classes


@dataclass(frozen=True)
class Lesson:
    source: samples.Source
    labels: Sequence[str]
    families: Sequence[Sequence[str]] = ()
    gaps: Gaps | None = None


# Pictures, where each class is known, and their things: (batch, most, 5), each a class, a centre
# and a size. A row that only fills up has the class -1.
Batch = tuple[Tensor, Tensor, Tensor]


@dataclass(frozen=True)
class _Batches(Dataset[Batch]):
    """Each step's batch is the same whichever process draws it."""

    lesson: Lesson
    seed: int

    def __getitem__(self, step: int) -> Batch:
        rng, its = np.random.default_rng([self.seed, step]), self.lesson
        some = [samples.mosaic(rng, its.source, its.labels, its.families) for _ in range(BATCH)]
        return _batch(some, its.labels)


def batches(lesson: Lesson, seed: int, steps: range) -> Iterator[Batch]:
    return drawn(_Batches(lesson, seed), steps)


class _MaskedBce(nn.Module):
    known: Tensor  # (batch, anchors, classes), set for each batch

    def forward(self, logits: Tensor, targets: Tensor) -> Tensor:
        unchecked = (self.known == samples.UNCHECKED) & (logits.detach().sigmoid() < _SUSPECTED)
        weight = ((self.known == samples.KNOWN) | (targets > 0)).float().maximum(0.5 * unchecked)
        return nn.functional.binary_cross_entropy_with_logits(
            logits, targets, weight, reduction="none"
        )


def fit(
    network: Network,
    lesson: Lesson,
    steps: int,
    progress: Callable[[float], None],
    is_trained: bool,
) -> Network:
    """A network that is already trained learns more slowly, and fills its labels' gaps at once."""
    pace, taught_at = (0.3, 0) if is_trained else (1, int(_TAUGHT_AT * steps))
    learner = Learner(network, steps, pace)
    gains = SimpleNamespace(box=5.0, cls=1.0, dfl=1.5)
    criterion = v8DetectionLoss(
        SimpleNamespace(parameters=network.parameters, args=gains, model=[network.head])  # type: ignore[arg-type]
    )
    criterion.bce = masked = _MaskedBce()  # type: ignore[assignment]

    def every() -> Iterator[Batch]:
        yield from batches(lesson, steps, range(taught_at))
        if lesson.gaps and steps >= 100:
            teacher = Detector(export.of(learner.so_far()), lesson.labels, lesson.gaps.rivals)
            _fill_gaps(lesson, lesson.gaps, teacher)
        yield from batches(lesson, steps, range(taught_at, steps))

    def loss_of(pictures: Tensor, known: Tensor, things: Tensor) -> Tensor:
        masked.known, is_real = known, things[..., 0] >= 0
        real, owners = things[is_real], is_real.nonzero()[:, 0].float()
        targets = {"batch_idx": owners, "cls": real[:, 0], "bboxes": real[:, 1:]}
        with quickly():
            said = network(pictures.float())
        said |= {name: said[name].float() for name in ("boxes", "scores")}
        said["feats"] = [each.float() for each in said["feats"]]
        return criterion(said, targets)[0].sum() / len(pictures)

    return learner.learn(every(), loss_of, progress)


def _batch(some: Sequence[Sample], labels: Sequence[str]) -> Batch:
    pictures = torch.from_numpy(np.stack([each.pixels for each in some])).permute(0, 3, 1, 2)
    cells = torch.from_numpy(np.stack([each.known for each in some]))
    levels = [cells[..., step // 2 :: step, step // 2 :: step].flatten(2) for step in (1, 2, 4)]
    things = [_things(each.boxes.moved(1 / samples.SIDE_PX), labels) for each in some]
    padded = nn.utils.rnn.pad_sequence(things, batch_first=True, padding_value=-1)
    return pictures, torch.cat(levels, 2).transpose(1, 2), padded


def _things(found: Boxes, labels: Sequence[str]) -> Tensor:
    classes = [labels.index(label) for label in found.labels]
    rows = np.column_stack([classes, boxes.centres(found.xyxy), boxes.sizes(found.xyxy)])
    return torch.tensor(rows, dtype=torch.float32)


def _fill_gaps(lesson: Lesson, its: Gaps, teacher: Detector) -> None:
    """Boxes for what nobody looked for in a photo, where the teacher is sure. A family that it
    finds no trace of is taken to be absent."""
    for index, picture in enumerate(its.pictures):
        if gaps := set(lesson.labels) - picture.checked:
            found = teacher.look(picture.pixels, samples.SIDE_PX, _TEACHER_SURE).of(gaps)
            filled = its.plausible(boxes.joined([picture.boxes, found]), gaps)
            absent = [family for family in lesson.families if not len(filled.of(family))]
            its.pictures[index] = Picture(picture.pixels, filled, picture.checked.union(*absent))
