"""The training loop: Ultralytics' loss, masked where a class was not looked for."""

import copy
import ctypes
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader, Dataset

from ml.detection import boxes, samples
from ml.detection.boxes import Boxes
from ml.detection.datasets import Picture
from ml.detection.detector import Detector
from ml.detection.export import to_onnx
from ml.detection.network import Network
from ml.detection.samples import Sample
from ml.detection.yolo import v8DetectionLoss

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
BATCH = {"cpu": 8, "cuda": 48}[DEVICE]
_RATES = {"trunk": 3e-4, "rest": 2.5e-3}
_TAUGHT_AT = 0.55  # of the way through, the network fills the gaps in its own labels
_TEACHER_SURE = 0.5
_SUSPECTED = 0.25  # where nobody looked, a score above this is not held against the network


@dataclass(frozen=True)
class Lesson:
    source: samples.Source
    pictures: list[Picture]  # those that `source` draws on; their gaps are filled in place
    labels: Sequence[str]
    families: Sequence[Sequence[str]]
    rivals: Sequence[str]
    plausible: Callable[[Boxes, set[str]], Boxes]  # drops unlikely boxes of those classes


Batch = tuple[Tensor, Tensor, dict[str, Any]]  # pictures, where each class is known, and boxes


@dataclass(frozen=True)
class _Batches(Dataset[Batch]):
    """Each step's batch is the same whichever process draws it."""

    lesson: Lesson
    seed: int

    def __getitem__(self, step: int) -> Batch:
        rng, its = np.random.default_rng([self.seed, step]), self.lesson
        drawn = [samples.mosaic(rng, its.source, its.labels, its.families) for _ in range(BATCH)]
        return _batch(drawn, its.labels)

    def of(self, steps: range) -> Iterator[Batch]:
        """While a GPU learns, the other cores draw."""
        helpers = (os.cpu_count() or 1) - 1 if DEVICE == "cuda" and steps else 0
        yield from DataLoader(self, None, sampler=steps, num_workers=helpers)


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
    """Returns a running average of the weights, which does better than the last step's.

    A network that is already trained learns more slowly, and fills its labels' gaps at once.
    """
    _keep_freed_memory()
    torch.manual_seed(0)
    network = network.to(DEVICE, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(_groups(network), fused=True)
    pace, taught_at = (0.3, 0) if is_trained else (1, int(_TAUGHT_AT * steps))
    warm = min(100, steps // 8 + 1)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: pace * min((step + 1) / warm, 1.03 - step / steps, 1)
    )
    decay = max(1 - 100 / steps, 0)
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(decay), use_buffers=True)
    gains = SimpleNamespace(box=5.0, cls=1.0, dfl=1.5)
    criterion = v8DetectionLoss(
        SimpleNamespace(parameters=network.parameters, args=gains, model=[network.head])  # type: ignore[arg-type]
    )
    criterion.bce = masked = _MaskedBce()  # type: ignore[assignment]

    def batches() -> Iterator[Batch]:
        yield from _Batches(lesson, steps).of(range(taught_at))
        if steps >= 100:
            _fill_gaps(lesson, Detector(to_onnx(_copy(average)), lesson.labels, lesson.rivals))
        yield from _Batches(lesson, steps).of(range(taught_at, steps))

    for step, (pictures, known, targets) in enumerate(batches()):
        masked.known = known.to(DEVICE)
        loss = criterion(network(pictures.to(DEVICE).float()), targets)[0].sum() / BATCH
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 10.0)
        optimiser.step()
        schedule.step()
        if step % 4 == 3 or step == steps - 1:
            average.update_parameters(network)
        progress((step + 1) / steps)
    return _copy(average)


def _copy(average: AveragedModel) -> Network:
    return copy.deepcopy(average.module).cpu().eval()  # type: ignore[return-value]


def _keep_freed_memory() -> None:
    """glibc hands each large tensor back to the system, and faulting it in again is slow."""
    if sys.platform == "linux":
        for option in (-1, -3):  # M_TRIM_THRESHOLD, M_MMAP_THRESHOLD
            ctypes.CDLL(None).mallopt(option, 2**30)


def _groups(network: Network) -> Iterator[dict[str, Any]]:
    for part, rate in _RATES.items():
        its = [
            weight
            for name, weight in network.named_parameters()
            if weight.requires_grad and name.startswith("trunk.") == (part == "trunk")
        ]
        yield {"params": [w for w in its if w.ndim > 1], "lr": rate, "weight_decay": 0.05}
        yield {"params": [w for w in its if w.ndim <= 1], "lr": rate, "weight_decay": 0}


def _batch(drawn: Sequence[Sample], labels: Sequence[str]) -> Batch:
    pictures = torch.from_numpy(np.stack([each.pixels for each in drawn])).permute(0, 3, 1, 2)
    cells = torch.from_numpy(np.stack([each.known for each in drawn]))
    levels = [cells[..., step // 2 :: step, step // 2 :: step].flatten(2) for step in (1, 2, 4)]
    found = boxes.joined(each.boxes for each in drawn).moved(1 / samples.SIDE_PX)
    targets = {
        "batch_idx": np.repeat(np.arange(len(drawn)), [len(each.boxes) for each in drawn]),
        "cls": [labels.index(label) for label in found.labels],
        "bboxes": np.hstack([boxes.centres(found.xyxy), boxes.sizes(found.xyxy)]),
    }
    tensors = {name: torch.tensor(x, dtype=torch.float32) for name, x in targets.items()}
    return pictures, torch.cat(levels, 2).transpose(1, 2), tensors


def _fill_gaps(lesson: Lesson, teacher: Detector) -> None:
    """Boxes for what nobody looked for in a photo, where the teacher is sure. A family that it
    finds no trace of is taken to be absent."""
    for index, picture in enumerate(lesson.pictures):
        if gaps := set(lesson.labels) - picture.checked:
            found = teacher.look(picture.pixels, samples.SIDE_PX, _TEACHER_SURE).of(gaps)
            filled = lesson.plausible(boxes.joined([picture.boxes, found]), gaps)
            absent = [family for family in lesson.families if not len(filled.of(family))]
            lesson.pictures[index] = Picture(picture.pixels, filled, picture.checked.union(*absent))
