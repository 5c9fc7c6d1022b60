"""Average precision at an overlap of one half, as Ultralytics reports it."""

from collections.abc import Collection, Sequence

import numpy as np

from ml.detection import boxes
from ml.detection.boxes import Boxes
from ml.detection.datasets import Picture
from ml.detection.yolo import compute_ap


def average_precision(
    pictures: Sequence[Picture], found: Sequence[Boxes], labels: Collection[str]
) -> float | None:
    """With `labels` taken as one class, on the pictures in which all of them were looked for.

    None if there was nothing to find.
    """
    scores, hits, total = [], [], 0
    for picture, said in zip(pictures, found, strict=True):
        if not picture.checked >= set(labels):
            continue
        truth, said = picture.boxes.of(labels), said.of(labels)
        said = said[np.argsort(-said.scores)]
        is_free = np.ones(len(truth), bool)
        for overlaps in boxes.iou(said.xyxy, truth.xyxy):
            overlaps = overlaps * is_free
            hits.append(overlaps.max(initial=0) >= 0.5)
            if hits[-1]:
                is_free[overlaps.argmax()] = False
        scores += said.scores.tolist()
        total += len(truth)
    if not total or not hits:
        return 0.0 if total else None
    right = np.cumsum(np.array(hits)[np.argsort(-np.array(scores), kind="stable")])
    return round(float(compute_ap(right / total, right / np.arange(1, len(right) + 1))[0]), 3)
