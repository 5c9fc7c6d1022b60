"""A data set of tools: boxed photos, and the outlines, plain pictures and floors beside them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_opening

from ml import tables
from ml.detection import datasets
from ml.detection.boxes import Boxes, Pixels
from ml.detection.datasets import Photo, Picture
from ml.errors import BadInputError
from ml.media import pictures
from ml.tools.classes import LABELS

Mask = NDArray[np.bool_]
_WHITE = 228


@dataclass(frozen=True)
class Outlined(Picture):
    owners: NDArray[np.uint16]  # 1 + the box whose thing covers each pixel, or 0

    def mask(self, index: int) -> Mask:
        """Empty for a box with no outline."""
        return self.owners == index + 1


def alone(pixels: Pixels, label: str, mask: Mask) -> Outlined:
    """Of one thing. Without a mask, its box is the whole picture."""
    things = Boxes.certain(box_of(mask if mask.any() else ~mask), [label])
    return Outlined(pixels, things, frozenset(LABELS), mask.astype(np.uint16))


def box_of(mask: Mask) -> tuple[int, int, int, int]:
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return x, y, x + width, y + height


def photos_in(folders: Sequence[Path]) -> list[Photo]:
    return datasets.load(folders, empty_means=LABELS)


def outlined(photo: Photo) -> Outlined:
    """`polygons/` is in YOLO's form, with a line for each box."""
    picture, path = photo.picture, photo.path.parents[1] / "polygons" / f"{photo.path.stem}.txt"
    owners = np.zeros(picture.pixels.shape[:2], np.uint16)
    lines = [line for line in tables.lines(path) if line.strip()] if path.is_file() else []
    if lines and len(lines) != len(picture.boxes):
        raise BadInputError(f"{path} needs one line for each box of its photo.")
    for number, line in enumerate(lines, 1):
        try:
            corners = np.array(line.replace(",", ".").split()[1:], float).reshape(-1, 2)
        except ValueError:
            corners = np.zeros((0, 2))
        if len(corners) < 3 or not (abs(corners - 0.5) < 0.6).all():
            raise BadInputError(f"{path}, line {number}: expected a class, then x y of each corner")
        sixteenths = ((corners * owners.shape[::-1] - 0.5) * 16).round().astype(np.int32)
        cv2.fillPoly(owners, [sixteenths], (number,), shift=4)
    return Outlined(picture.pixels, picture.boxes, picture.checked, owners)


def backgrounds(folders: Sequence[Path]) -> list[Pixels]:
    return [datasets.pixels_of(path) for path in _pictures(folders, "backgrounds/*")]


def class_only(folders: Sequence[Path]) -> list[Outlined]:
    """Each shows one tool, and its folder names the class."""
    read = [(path, datasets.pixels_of(path)) for path in _pictures(folders, "class_only/*/*")]
    return [alone(each, _label(path), np.zeros(each.shape[:2], bool)) for path, each in read]


def product_shots(folders: Sequence[Path]) -> Iterator[Outlined]:
    """The same, on white. The tool is the largest thing there, and a logo is not."""
    for path in _pictures(folders, "product_shots/*/*"):
        pixels = datasets.pixels_of(path)
        yield alone(pixels, _label(path), largest(binary_opening(pixels.min(2) < _WHITE)))


def largest(mask: Mask) -> Mask:
    _, parts, facts, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    return parts == 1 + facts[1:, cv2.CC_STAT_AREA].argmax() if mask.any() else mask


def _pictures(folders: Sequence[Path], pattern: str) -> list[Path]:
    return [p for folder in folders for p in sorted(folder.glob(pattern)) if pictures.is_picture(p)]


def _label(path: Path) -> str:
    return tables.name(path.parent.name)
