"""Teaches the classifier to name and outline a crop, and lets it outline what nobody has."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional
from torch.utils.data import Dataset, default_collate

from ml.datasets import BACKGROUND
from ml.detection import boxes, learning, samples
from ml.detection.boxes import Floats, Pixels
from ml.tools import crops, examples
from ml.tools.classifier import Classifier
from ml.tools.examples import Mask, Outlined
from ml.tools.scenes import Scenes
from ml.training import DEVICE

BATCH = {"cpu": 16, "cuda": 64}[DEVICE]
_MASK_PX = crops.SIDE_PX // 2
_NOTHING, _BOX, _OUTLINE = range(3)  # what is known of a crop's outline
_HEAD_FIRST = 0.04  # of the steps, as in the paper
_SURE = 0.88  # the mean chance within an outline that it guessed, for that to be used

Crop = tuple[Pixels, int, np.ndarray, int]  # with its class, its mask, and what that mask is


@dataclass(frozen=True)
class _Batches(Dataset[list[Tensor]]):
    scenes: Scenes
    unboxed: Sequence[Outlined]
    labels: Sequence[str]
    seed: int

    def __getitem__(self, step: int) -> list[Tensor]:
        rng, drawn = np.random.default_rng([self.seed, step]), list[Crop]()
        while len(drawn) < BATCH:
            drawn += self._some(rng)
        return default_collate(drawn[:BATCH])

    def _some(self, rng: Generator) -> list[Crop]:
        luck = rng.random()
        if luck < 0.1 and self.unboxed:
            picture = self.unboxed[int(rng.integers(len(self.unboxed)))]
            whole = boxes.grown(picture.boxes.xyxy[0], -0.1)
            return [self._crop(rng, picture, whole, picture.boxes.labels[0])]
        if luck < 0.6 and self.scenes.things:
            picture, index = self.scenes.thing(rng)
            chosen, is_complete = [index], picture.checked >= {*self.labels} or rng.random() < 0.5
        else:
            picture, is_complete = self.scenes.pasted(rng, (256, 256)), True
            plain = np.flatnonzero(picture.boxes.scores > 0)
            chosen = rng.permutation(plain)[:3].tolist()
        things = picture.boxes
        found = [self._crop(rng, picture, things.xyxy[i], things.labels[i], i) for i in chosen]
        full = np.array(picture.owners.shape[::-1])
        size = (full * rng.uniform(0.1, 0.7) * rng.uniform(0.5, 1.4, 2))[None]
        empty = np.hstack([corner := rng.random(2) * (full - size), corner + size])
        real = things.xyxy[things.labels != BACKGROUND]
        is_clear = (boxes.inside(real, empty) < 0.15).all() and (
            boxes.inside(empty, real) < 0.3
        ).all()
        if is_complete and is_clear and rng.random() < 0.5:
            found.append(self._crop(rng, picture, empty[0], BACKGROUND))
        return found

    def _crop(
        self, rng: Generator, picture: Outlined, box: Floats, label: str, index: int | None = None
    ) -> Crop:
        seen = box + rng.normal(0, 0.045, 4) * np.tile(boxes.sizes(box), 2)
        pixels, mask, known = crops.cut(picture.pixels, seen), np.zeros((1, 1), bool), _NOTHING
        if index is not None and (mask := picture.mask(index)).any():
            known = _OUTLINE
        elif index is not None:
            x1, y1, x2, y2 = box.clip(0).round().astype(int)
            mask[y1:y2, x1:x2], known = True, _BOX
        target = cv2.warpAffine(
            mask.astype(np.float32), crops.matrix(seen, _MASK_PX), (_MASK_PX,) * 2
        )
        if rng.random() < 0.3:
            small = samples.resized(pixels, rng.uniform(0.2, 0.7))
            pixels = cv2.resize(small, pixels.shape[:2])
        if rng.random() < 0.5:
            pixels, target = cv2.flip(pixels, 1), cv2.flip(target, 1)
        number = self.labels.index(label) + 1 if label in self.labels else 0
        return samples.weathered(rng, pixels), number, target, known


def batches(
    scenes: Scenes, unboxed: Sequence[Outlined], labels: Sequence[str], steps: int
) -> Iterator[list[Tensor]]:
    return learning.drawn(_Batches(scenes, unboxed, labels, steps), range(steps))


def fit(
    network: Classifier,
    scenes: Scenes,
    unboxed: Sequence[Outlined],
    labels: Sequence[str],
    steps: int,
    progress: Callable[[float], None],
    is_trained: bool,
) -> Classifier:
    def loss_of(pixels: Tensor, classes: Tensor, masks: Tensor, known: Tensor) -> Tensor:
        with learning.quickly():
            maps, outlines = network(pixels)
        named = functional.cross_entropy(maps.float().mean((2, 3)), classes, label_smoothing=0.03)
        return named + 2 * _outline_loss(outlines.float(), masks, known)

    drawn = batches(scenes, unboxed, labels, steps)
    pace, frozen = (0.5, 0) if is_trained else (1, int(_HEAD_FIRST * steps))
    return learning.Learner(network, steps, pace, frozen).learn(drawn, loss_of, progress)


def _outline_loss(logits: Tensor, masks: Tensor, known: Tensor) -> Tensor:
    """Of a box alone: nothing lies outside it, and something in each of its rows and columns."""
    each = functional.binary_cross_entropy_with_logits(logits, masks, reduction="none")
    chances = logits.sigmoid()
    outlined = each.mean((1, 2)) + _dice(chances.flatten(1), masks.flatten(1))
    spanned = sum(_dice(chances.amax(axis), masks.amax(axis)) for axis in (1, 2))
    boxed = (each * (masks == 0)).mean((1, 2)) + 0.25 * spanned
    return (outlined * (known == _OUTLINE) + boxed * (known == _BOX)).mean()


def _dice(chances: Tensor, truth: Tensor) -> Tensor:
    return 1 - (2 * (chances * truth).sum(1) + 1) / ((chances + truth).sum(1) + 1)


def with_outlines(network: Classifier, picture: Outlined) -> Outlined:
    """Each box that had none gets the network's, where that is sure and reaches across it."""
    owners = picture.owners.copy()
    for index, box in enumerate(picture.boxes.xyxy):
        if not picture.mask(index).any():
            mask = _guess(network, picture.pixels, box)
            if boxes.iou(np.array([examples.box_of(mask)]), box[None]).item() > 0.75:
                owners[mask] = index + 1
    return replace(picture, owners=owners)


def with_box(network: Classifier, picture: Outlined) -> Outlined | None:
    """For a picture that has only its class. None if the outline does not settle."""
    box = boxes.grown(picture.boxes.xyxy[0], -0.05)
    for _ in range(3):
        mask = _guess(network, picture.pixels, box, 0)
        if not mask.any():
            return None
        box = np.array(examples.box_of(mask), float)
    boxed = examples.alone(picture.pixels, picture.boxes.labels[0], mask)
    boxed = with_outlines(network, replace(boxed, owners=picture.owners))
    return boxed if boxed.owners.any() else None


def _guess(network: Classifier, pixels: Pixels, box: Floats, sure: float = _SURE) -> Mask:
    crop = crops.cut(pixels, box)
    with torch.no_grad():
        both = torch.from_numpy(np.stack([crop, crop[:, ::-1]])).to(DEVICE)
        plain, mirrored = network.to(DEVICE)(both)[1].sigmoid().cpu().numpy()
    chances = crops.restored((plain + mirrored[:, ::-1]) / 2, box, pixels.shape[1::-1])
    mask = examples.largest(chances > 0.5)
    return mask & (mask.any() and chances[mask].mean() >= sure)
