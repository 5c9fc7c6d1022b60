"""Data sets of the box senses: YOLO's `images/`, `labels/` and `classes.txt`."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ml import tables
from ml.datasets import MAX_CLASSES
from ml.detection.boxes import Boxes, Pixels
from ml.errors import BadInputError
from ml.media import pictures

MAX_PICTURES, MAX_BOXES = 20_000, 1000  # of a data set, and of one picture
_LONGEST_PX = 800  # more than training or scoring looks at
_SLACK = 0.02  # labelling tools round a box a little past the edge


@dataclass(frozen=True)
class Picture:
    pixels: Pixels
    boxes: Boxes  # in pixels
    checked: frozenset[str]  # the classes that were looked for: others may be there with no box


@dataclass(frozen=True)
class Photo:
    path: Path
    group: str
    boxes: Boxes  # in fractions
    checked: frozenset[str]

    @property
    def labels(self) -> frozenset[str]:
        return frozenset(self.boxes.labels.tolist())

    @property
    def session(self) -> str:
        return self.group

    @cached_property
    def picture(self) -> Picture:
        pixels = pixels_of(self.path)
        return Picture(pixels, self.boxes.moved(pixels.shape[1::-1]), self.checked)


def pixels_of(path: Path) -> Pixels:
    try:
        return pictures.shrunk(pictures.read(path), _LONGEST_PX)
    except BadInputError as error:
        raise BadInputError(f"{path}: {error}") from error


def load(folders: Sequence[Path], empty_means: Collection[str]) -> list[Photo]:
    """Each folder is a data set, or holds several.

    A data set is taken to label the classes that it has a box of, unless its index has a `checked`
    column. One with no box at all shows none of `empty_means`.
    """
    photos = []
    for folder in folders:
        sets = [each for each in (folder, *sorted(folder.iterdir())) if (each / "images").is_dir()]
        if not sets:
            raise BadInputError(f"{folder} needs images/, labels/ and classes.txt.")
        photos += [photo for each in sets for photo in _load(each, frozenset(empty_means))]
    return photos


def _load(folder: Path, empty_means: frozenset[str]) -> list[Photo]:
    if not (folder / "classes.txt").is_file():
        raise BadInputError(f"{folder} has no classes.txt.")
    listed = tables.lines(folder / "classes.txt", MAX_CLASSES)
    names = [tables.name(line) for line in listed if line.strip()]
    paths = sorted(path for path in (folder / "images").iterdir() if pictures.is_picture(path))
    if not paths:
        raise BadInputError(f"{folder / 'images'} holds no pictures.")
    if len(paths) > MAX_PICTURES:
        raise BadInputError(f"{folder / 'images'} holds more than {MAX_PICTURES:,} pictures.")
    index, faults = _index(folder), tables.Faults()
    texts = {path.stem: path for path in (folder / "labels").glob("*.[tT][xX][tT]")}
    if not texts:
        raise BadInputError(f"{folder / 'labels'} holds no label files.")
    boxes = [_boxes(texts[p.stem], names, faults) if p.stem in texts else Boxes() for p in paths]
    for path in paths:
        if index is not None and not index.get(_key(path.name), {}).get("group"):
            faults.add(folder / "index.csv", None, f"{path.name} has no group")
    for stem in sorted(texts.keys() - {path.stem for path in paths} - {"classes"}):
        faults.add(texts[stem], None, "images/ has no picture of that name")
    for name in sorted((index or {}).keys() - {_key(path.name) for path in paths}):
        row = (index or {})[name]
        faults.add(folder / "index.csv", int(row["#"]), f"there is no picture {row.get('image')}")
    faults.refuse()
    boxed = frozenset(label for each in boxes for label in each.labels.tolist()) or empty_means
    photos = []
    for path, its in zip(paths, boxes, strict=True):
        row = (index or {}).get(_key(path.name), {"group": path.stem})
        checked = tables.names(row.get("checked", "")) or boxed
        photos.append(Photo(path, row["group"], its, checked | set(its.labels.tolist())))
    return photos


def _key(name: str) -> str:
    return tables.name(re.split(r"[/\\]", name)[-1])


def _index(folder: Path) -> dict[str, dict[str, str]] | None:
    if not (folder / "index.csv").is_file():
        return None
    rows = tables.rows(folder / "index.csv", ("image", "group"))
    spellings = tables.Spellings()
    return {
        _key(row.get("image", "")): row
        | {"#": str(line), "group": spellings.first(row.get("group", ""))}
        for line, row in rows
    }


def _boxes(path: Path, names: list[str], faults: tables.Faults) -> Boxes:
    corners, labels = [], []
    for line, text in enumerate(tables.lines(path, MAX_BOXES), 1):
        if not (cells := text.replace(",", ".").split()):
            continue
        try:
            number, x, y, width, height = map(float, cells)
        except ValueError:
            faults.add(path, line, "expected five numbers: class, x, y, width and height")
            continue
        box = np.array([x - width / 2, y - height / 2, x + width / 2, y + height / 2])
        if number not in range(len(names)):
            faults.add(path, line, f"classes.txt has no class {cells[0]}")
        elif not (width > 0 and height > 0 and (abs(box - 0.5) <= 0.5 + _SLACK).all()):
            faults.add(path, line, "the box must lie in the picture, in fractions from 0 to 1")
        else:
            corners.append(box.clip(0, 1))
            labels.append(names[int(number)])
    return Boxes.certain(corners, labels)
