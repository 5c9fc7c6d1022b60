"""Finds boxes in a picture."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from ml import runtime
from ml.cards import Model
from ml.detection import boxes
from ml.detection.boxes import Boxes, Floats, Pixels

_STRIDES = (8, 16, 32)
_SAME_THING = 0.55  # intersection over union
_MOST_CANDIDATES = 600
FLOOR = 0.02
PHOTO_SIDES_PX = (288, 352, 448)


class Detector:
    """`rivals` are classes of which one thing can have only one, such as a worker's postures."""

    def __init__(
        self, network: runtime.Network, labels: Sequence[str], rivals: Sequence[str] = ()
    ) -> None:
        self.session = runtime.Session(network, is_half=True, has_many_sizes=True)
        self.labels, self.rivals = np.array(labels), rivals
        self.is_rival = np.isin(self.labels, rivals)

    @staticmethod
    def of(model: Model) -> Detector:
        saved = runtime.Saved(model, "ml.detection.export")
        return Detector(saved, model.card.labels, model.card.network["rivals"])

    def look(self, pixels: Pixels, longest_px: int, floor: float = FLOOR) -> Boxes:
        """One pass, with the picture scaled to `longest_px`: what live video can afford."""
        return next(self.look_each([pixels], longest_px, floor))

    def look_each(
        self, pictures: Iterable[Pixels], longest_px: int, floor: float = FLOOR
    ) -> Iterator[Boxes]:
        return (self._merged([its], floor) for its in self._candidates(pictures, longest_px, floor))

    def study(
        self, pixels: Pixels, floor: float = FLOOR, sides_px: Sequence[int] = PHOTO_SIDES_PX
    ) -> Boxes:
        """A photo is worth a look at three sizes, each way round."""
        passes = []
        for side_px in sides_px:
            plain, (xyxy, scores) = self._candidates([pixels, pixels[:, ::-1]], side_px, FLOOR)
            mirrored = xyxy[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (pixels.shape[1], 0) * 2
            passes += [plain, (mirrored, scores)]
        return self._merged(passes, floor)

    def _candidates(
        self, pictures: Iterable[Pixels], longest_px: int, floor: float
    ) -> Iterator[tuple[Floats, Floats]]:
        """For each: boxes, (n, 4), and their scores for each class, (n, classes)"""
        waiting = deque[tuple[Floats, list[int]]]()

        def given(pixels: Pixels) -> runtime.Inputs:
            full = np.array(pixels.shape[1::-1])
            size = np.maximum(full * longest_px / full.max(), 1).round().astype(int).tolist()
            waiting.append((full, size))
            return [_padded(pixels, *size)]

        for outputs in self.session.run_each(map(given, pictures)):
            raw, (full, (width, height)) = outputs[0].T, waiting.popleft()
            best = raw[:, 4:].max(1)
            kept = np.flatnonzero(best >= floor)
            kept = kept[np.argsort(-best[kept])[:_MOST_CANDIDATES]]
            cells = anchors(_whole(height), _whole(width))[kept]
            xyxy = (np.tile(cells[:, :2], 2) + raw[kept, :4] * (-1, -1, 1, 1)) * cells[:, 2:]
            xyxy = xyxy.clip(0, (width, height) * 2) * np.tile(full / (width, height), 2)
            yield xyxy, raw[kept, 4:]

    def _merged(self, passes: Sequence[tuple[Floats, Floats]], floor: float) -> Boxes:
        """Each thing's box is the weighted mean of its candidates, which is steadier than the best
        one; its score is the mean of each pass's best."""
        xyxy, scores = (np.concatenate(each) for each in zip(*passes, strict=True))
        of_pass = np.repeat(np.eye(len(passes)), [len(its) for its, _ in passes], 0)
        contests = [[i] for i in np.flatnonzero(~self.is_rival)] + [np.flatnonzero(self.is_rival)]
        corners, labels, sure = [], [], []
        for classes in contests:
            strength = scores[:, classes].sum(1)
            left = np.flatnonzero(strength >= min(floor, FLOOR * 5))
            left = left[np.argsort(-strength[left])]
            while len(left):
                overlap = boxes.iou(xyxy[left[:1]], xyxy[left])[0]
                overlap[0] = 1
                same, weight = left[overlap > _SAME_THING], overlap[overlap > _SAME_THING] ** 2
                weight *= strength[same] ** 2
                votes = weight @ scores[same][:, classes]
                corners.append(weight @ xyxy[same] / weight.sum())
                labels.append(self.labels[classes[votes.argmax()]])
                found = (of_pass[same] * strength[same, None]).max(0).mean()
                sure.append(min(found, 1) * (votes.max() / votes.sum()) ** 0.5)
                left = left[overlap <= _SAME_THING]
        merged = replace(Boxes.certain(corners, labels), scores=np.array(sure, float))
        merged = merged[(merged.scores >= floor) & (boxes.areas(merged.xyxy) > 0)]
        return merged[np.argsort(-merged.scores)]


def _padded(pixels: Pixels, width: int, height: int) -> Pixels:
    if (height, width) != pixels.shape[:2]:
        how = cv2.INTER_AREA if max(width, height) < max(pixels.shape[:2]) else cv2.INTER_LINEAR
        pixels = cv2.resize(pixels, (width, height), interpolation=how)
    padded = np.full((_whole(height), _whole(width), 3), 114, np.uint8)
    padded[:height, :width] = pixels
    return padded


def _whole(side_px: int) -> int:
    """Up to a whole number of the largest cells."""
    return side_px + -side_px % _STRIDES[-1]


@lru_cache(64)
def anchors(height: int, width: int) -> Floats:
    """The centre of each cell, in cells, and its stride: (n, 3)"""
    grids = [(np.mgrid[: height // s, : width // s].reshape(2, -1) + 0.5, s) for s in _STRIDES]
    return np.concatenate([np.column_stack([x, y, np.full(len(x), s)]) for (y, x), s in grids])
