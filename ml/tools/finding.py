"""Tools in one picture: the detector proposes, and the classifier checks and outlines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from scipy.special import expit, softmax

from ml import cards, runtime
from ml.detection import boxes
from ml.detection.boxes import Boxes, Floats, Pixels
from ml.detection.detector import Detector
from ml.tools import crops, examples
from ml.tools.classes import kind

THREADS, TILE_PX = 2, 640
_SIDES_PX = (224, 320, 448)
_MOST_CHECKED = 60
_OVERRULED = 0.7  # what a score counts for when the two networks name different tools

Proposal = tuple[Floats, str, float]  # the detector's box, label and score


@dataclass(frozen=True)
class Tool:
    label: str
    score: float
    box: Floats
    heat: Floats  # over its crop: Grad-CAM, from 0 to 1
    outline: Floats  # over its crop: the chance that the tool is there


class Finder:
    def __init__(self, model: cards.Model) -> None:
        self.detector, self.labels = Detector.of(model), model.card.labels
        self.classifier = runtime.Session(
            runtime.Saved(model, "ml.tools.export"), THREADS, is_half=True
        )

    def in_photo(self, pixels: Pixels, least: float) -> list[Tool]:
        """At several sizes. A large one is also searched in tiles, for what is small in it."""
        floor, longest_px = _proposed(least), max(pixels.shape)
        found = [self.detector.study(pixels, floor, _SIDES_PX)]
        if longest_px > 1.25 * _SIDES_PX[-1]:
            found += self._small(pixels, floor)
        return self._checked(pixels, boxes.joined(found), least)

    def in_frames(self, frames: Sequence[Pixels], least: float) -> list[list[Tool]]:
        """In one pass each, since a scan has other frames."""
        looks = self.detector.look_each(frames, TILE_PX, _proposed(least))
        return [self._checked(*each, least) for each in zip(frames, looks, strict=True)]

    def named(self, pixels: Pixels, box: Floats, label: str, score: float = 1) -> Tool:
        return self._each_named(pixels, [(box, label, score)])[0]

    def _each_named(self, pixels: Pixels, proposals: Sequence[Proposal]) -> list[Tool]:
        said = self.classifier.run_each([crops.cut(pixels, box)] for box, *_ in proposals)
        return [self._tool(its, *each) for its, each in zip(said, proposals, strict=True)]

    def _tool(self, said: runtime.Outputs, box: Floats, label: str, score: float) -> Tool:
        """The score is the geometric mean of the detector's and the classifier's."""
        maps, outline = said
        chances = softmax(maps.mean((1, 2)))[1:]
        best = int(chances.argmax())
        agreed = sum(
            c for c, its in zip(chances, self.labels, strict=True) if kind(its) == kind(label)
        )
        rivals = self.detector.rivals  # a taught class's loose boxes would spoil theirs
        overruling = chances[best] * (_OVERRULED**2 if self.labels[best] in rivals else 1)
        if overruling > agreed and label in rivals:
            label, agreed = self.labels[best], overruling
        heat = cv2.resize(maps[1 + best].clip(0), outline.shape, interpolation=cv2.INTER_CUBIC)
        return Tool(
            label, float(np.sqrt(score * agreed)), box, heat / (heat.max() + 1e-9), expit(outline)
        )

    def _fitted(self, pixels: Pixels, tool: Tool, score: float) -> Tool:
        """The detector boxes a taught class loosely, so that is boxed again, round its outline."""
        if tool.label in self.detector.rivals or tool.score < 0.1:
            return tool
        if (is_inside := examples.largest(tool.outline > 0.5)).sum() < 30:
            return tool
        places = crops.places(tool.box, len(is_inside))[is_inside]
        tight = np.r_[places.min(0), places.max(0)].clip(0, pixels.shape[1::-1] * 2)
        is_same = boxes.iou(tight[None], tool.box[None]).item() > 0.45  # and not some part of it
        return self.named(pixels, tight, tool.label, score) if is_same else tool

    def _small(self, pixels: Pixels, floor: float) -> Iterator[Boxes]:
        height, width = pixels.shape[:2]
        for across in (1, 2, 4):
            side = max(width, height) / across
            if across > 1 and side < 0.7 * TILE_PX:
                return
            corners = list(product(_starts(width, side), _starts(height, side)))
            tiles = [pixels[y : y + round(side), x : x + round(side)] for x, y in corners]
            looks = self.detector.look_each(tiles, TILE_PX, floor)
            for (x, y), tile, within in zip(corners, tiles, looks, strict=True):
                found = within.moved(shift=(x, y))
                edges = np.array([x, y, x + tile.shape[1], y + tile.shape[0]])
                is_cut = (abs(found.xyxy - edges) < side / 100) & (edges != (0, 0, width, height))
                yield found[~is_cut.any(1) & (boxes.sizes(found.xyxy).max(1) < 0.35 * side)]

    def _checked(self, pixels: Pixels, found: Boxes, least: float) -> list[Tool]:
        found = found[np.argsort(-found.scores)]
        # A taught class is no rival of the others: the classifier settles which it is.
        contest = np.where(np.isin(found.labels, self.detector.rivals), "", found.labels)
        is_same = (boxes.iou(found.xyxy, found.xyxy) > 0.55) & (contest[:, None] == contest)
        is_again = np.tril(is_same, -1).any(1)
        found = found[~is_again][:_MOST_CHECKED]
        proposals = list(zip(found.xyxy, found.labels.tolist(), found.scores, strict=True))
        named = zip(self._each_named(pixels, proposals), found.scores, strict=True)
        tools = [self._fitted(pixels, tool, score) for tool, score in named]
        kept: list[Tool] = []
        for tool in sorted(tools, key=lambda each: -each.score):
            if tool.score >= least and not any(_is_part(tool, other) for other in kept):
                kept.append(tool)
        return kept


def of(model: cards.Model) -> Finder:
    return _loaded(model.folder, model.card.sha256)


@lru_cache(2)
def _loaded(folder: Path, sha256: str) -> Finder:
    return Finder(cards.load(folder, "tools"))


def as_boxes(tools: list[Tool]) -> Boxes:
    named = Boxes.certain([tool.box for tool in tools], [tool.label for tool in tools])
    return Boxes(named.xyxy, named.labels, np.array([tool.score for tool in tools]))


def _proposed(least: float) -> float:
    return max(least**2, 0.02)


def _starts(length: int, side: float) -> list[int]:
    count = int(np.ceil(max(length - side, 0) / (0.65 * side))) + 1
    return np.linspace(0, max(length - side, 0), count).astype(int).tolist()


def _is_part(tool: Tool, other: Tool) -> bool:
    """Whether one's pixels are mostly the other's. Tools that only cross or lie close stay two."""
    if not boxes.shared(tool.box[None], other.box[None]).item():
        return False
    shares = []
    for one, two in ((tool, other), (other, tool)):
        places = crops.places(one.box, len(one.outline))[one.outline > 0.5]
        shares.append(crops.at(two.outline, two.box, places).mean() if len(places) else 0)
    return bool(max(shares) > 0.6)
