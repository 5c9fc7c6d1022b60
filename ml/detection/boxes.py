"""Labelled boxes, and the arithmetic on them. A box is x1, y1, x2, y2, with y downward."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Pixels = NDArray[Any]  # (height, width, 3), RGB, 8 bits


@dataclass(frozen=True)
class Boxes:
    xyxy: Floats = field(default_factory=lambda: np.zeros((0, 4)))  # (n, 4)
    labels: NDArray[np.str_] = field(default_factory=lambda: np.zeros(0, str))  # (n,)
    scores: Floats = field(default_factory=lambda: np.zeros(0))  # (n,)

    @staticmethod
    def certain(xyxy: ArrayLike, labels: Sequence[str]) -> Boxes:
        corners = np.asarray(xyxy, float).reshape(-1, 4)
        return Boxes(corners, np.array(labels, str), np.ones(len(labels)))

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, which: Any) -> Boxes:
        return Boxes(self.xyxy[which], self.labels[which], self.scores[which])

    def of(self, labels: Collection[str]) -> Boxes:
        return self[np.array([label in labels for label in self.labels.tolist()], bool)]

    def moved(self, scale: Any = 1.0, shift: Any = 0.0) -> Boxes:
        """Each of `scale` and `shift` is a number, or one for x and one for y."""
        return replace(self, xyxy=(self.xyxy.reshape(-1, 2, 2) * scale + shift).reshape(-1, 4))

    def clipped(self, width: float, height: float) -> Boxes:
        return replace(self, xyxy=self.xyxy.clip(0, (width, height, width, height)))

    def mirrored(self, width: float) -> Boxes:
        xyxy = self.moved((-1, 1), (width, 0)).xyxy
        return replace(self, xyxy=xyxy[:, [2, 1, 0, 3]])

    def listed(self, digits: int = 1) -> list[dict[str, Any]]:
        return [
            {"label": label, "score": round(score, 3), "box": [round(x, digits) for x in box]}
            for label, score, box in zip(
                self.labels.tolist(), self.scores.tolist(), self.xyxy.tolist(), strict=True
            )
        ]


def joined(several: Iterable[Boxes]) -> Boxes:
    each = [Boxes(), *several]
    return Boxes(
        np.concatenate([boxes.xyxy for boxes in each]),
        np.concatenate([boxes.labels for boxes in each]),
        np.concatenate([boxes.scores for boxes in each]),
    )


def sizes(xyxy: Floats) -> Floats:
    """(..., 4) -> width and height, (..., 2)"""
    return xyxy[..., 2:] - xyxy[..., :2]


def centres(xyxy: Floats) -> Floats:
    return (xyxy[..., 2:] + xyxy[..., :2]) / 2


def feet(xyxy: Floats) -> Floats:
    """The middle of the lower edge: where a thing meets the ground."""
    return np.stack([centres(xyxy)[..., 0], xyxy[..., 3]], -1)


def areas(xyxy: Floats) -> Floats:
    sides = np.maximum(sizes(xyxy), 0)
    return sides[..., 0] * sides[..., 1]


def around(xyxy: Floats) -> Floats:
    """(n, 4) -> the one box that holds them all"""
    return np.concatenate([xyxy[:, :2].min(0), xyxy[:, 2:].max(0)])


def grown(xyxy: Floats, share: float) -> Floats:
    """With `share` of the width and height added on each side."""
    margin = sizes(xyxy) * share
    return xyxy + np.concatenate([-margin, margin], -1)


def shared(these: Floats, those: Floats) -> Floats:
    """(n, 4) and (m, 4) -> the area that each pair has in common, (n, m)"""
    low = np.maximum(these[:, None, :2], those[None, :, :2])
    high = np.minimum(these[:, None, 2:], those[None, :, 2:])
    sides = np.maximum(high - low, 0)
    return sides[..., 0] * sides[..., 1]


def inside(these: Floats, those: Floats) -> Floats:
    """The share of each of these that lies in each of those, (n, m)"""
    return shared(these, those) / (areas(these)[:, None] + 1e-9)


def iou(these: Floats, those: Floats) -> Floats:
    both = shared(these, those)
    return both / (areas(these)[:, None] + areas(those)[None] - both + 1e-9)
