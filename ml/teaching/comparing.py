"""An old model beside a new one, on the same examples, through the code that users run."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import numpy as np

from ml import datasets, spans
from ml.cards import Model
from ml.datasets import BACKGROUND, Example
from ml.detection import boxes
from ml.detection import datasets as photos
from ml.detection.boxes import Boxes
from ml.detection.datasets import Photo
from ml.media import pictures
from ml.metrics import Tally
from ml.progress import Progress
from ml.teaching.senses import BOX_SENSES

STAGE = "Comparing"
_PIECE_S = 10


@dataclass(frozen=True)
class Case:
    """A clip, a piece of a marked stretch, or a box: what is there, and what a model said."""

    true: frozenset[str]
    said: frozenset[str]


def compare(old: Model | None, new: Model, folder: Path, progress: Progress) -> dict[str, Any]:
    """Each class's counts, each model's confusions, and the files on which they differ."""
    is_boxed = new.card.sense in BOX_SENSES
    tested: Sequence[Any] = photos.load([folder], ()) if is_boxed else datasets.load([folder])
    judge = _of_photo if is_boxed else _of_recording
    if new.card.sense in ("motion", "steps"):  # one activity rules out the others
        tested = [replace(each, checked=None) for each in tested]
    cases: dict[str, list[list[Case]]] = {"old": [], "new": []}
    for done, example in enumerate(tested):
        progress(STAGE, done / len(tested))
        for age, model in (("old", old), ("new", new)):
            cases[age].append(list(judge(example, _found(model, example.path), new.card.sense)))
    groups, files = defaultdict(set), Counter[str]()
    for example in tested:
        for label in example.labels:
            groups[label].add(example.group)
            files[label] += 1
    tallies = {age: _tally(its) for age, its in cases.items()}
    return {
        "classes": {
            label: {"files": files[label], "groups": len(groups[label])}
            | {"true": tallies["new"].true[label], "others": _others(label, tested, cases["new"])}
            | {
                age: {"found": its.hits[label], "wrong": its.found[label] - its.hits[label]}
                for age, its in tallies.items()
            }
            for label in sorted({*new.card.labels, *files})
        },
        "confusions": {age: _confusions(its) for age, its in cases.items()},
        "changed": [
            {"file": example.path.stem, "old": _verdict(was), "new": _verdict(now)}
            for example, was, now in zip(tested, *cases.values(), strict=True)
            if _verdict(was) != _verdict(now)
        ],
    }


def _others(label: str, tested: Sequence[Any], cases: list[list[Case]]) -> int:
    """The chances of a false alarm. A picture always has some room for one."""
    return sum(
        label in example.checked
        if isinstance(example, Photo)
        else sum(label not in case.true for case in its) * example.knows(label)
        for example, its in zip(tested, cases, strict=True)
    )


def _found(model: Model | None, path: Path) -> list[dict[str, Any]]:
    if not model:
        return []
    analyse = import_module(f"ml.{model.card.sense}.analyse").analyse_file
    result = analyse(path, model, None, lambda _: None)
    return [
        x
        for x in result.get("spans") or result.get("detections", [])
        if x["label"] in model.card.labels
    ]


def _of_recording(example: Example, found: list[dict[str, Any]], sense: str) -> Iterator[Case]:
    """Sounds come and go within a mark, and overlap. Other work must fill most of it."""
    times = defaultdict(list)
    for span in found:
        if example.knows(span["label"]):
            times[span["label"]].append((span["start_s"], span["end_s"]))
    if example.weak:
        longest = sorted(times, key=lambda label: -spans.length(times[label]))
        yield Case(example.labels, frozenset(longest[: None if sense == "sound" else 1]))
    edges = sorted({time for span in example.spans for time in (span.start_s, span.end_s)})
    for start_s, end_s in pairwise(edges):
        true = frozenset(s.label for s in example.spans if s.start_s <= start_s < s.end_s)
        cuts = np.linspace(start_s, end_s, int((end_s - start_s) // _PIECE_S) + 2).tolist()
        for piece in pairwise(cuts) if true and end_s - start_s >= 0.3 else ():
            least_s = (piece[1] - piece[0]) * (0.25 if sense == "sound" else 0.5)
            said = (
                x
                for x, its in times.items()
                if spans.length(spans.intersect(its, [piece])) > least_s
            )
            yield Case(true - {BACKGROUND}, frozenset(said))


def _of_photo(photo: Photo, found: list[dict[str, Any]], _: str) -> Iterator[Case]:
    """A box is matched first with one of its own class, and then with any."""
    said = Boxes.certain([each["box"] for each in found], [each["label"] for each in found])
    said, true = said.of(photo.checked), photo.boxes.moved(pictures.read(photo.path).shape[1::-1])
    overlaps = boxes.iou(true.xyxy, said.xyxy)
    fit = (overlaps >= 0.5) * (overlaps + (true.labels[:, None] == said.labels))
    missed, extra = set(range(len(true))), set(range(len(said)))
    while fit.any():
        row, column = map(int, np.unravel_index(fit.argmax(), fit.shape))
        yield Case(frozenset([str(true.labels[row])]), frozenset([str(said.labels[column])]))
        fit[row], fit[:, column] = 0, 0
        missed, extra = missed - {row}, extra - {column}
    yield from (Case(frozenset([str(true.labels[at])]), frozenset()) for at in missed)
    yield from (Case(frozenset(), frozenset([str(said.labels[at])])) for at in extra)
    if not (len(true) or len(said)):
        yield Case(frozenset(), frozenset())


def _tally(files: list[list[Case]]) -> Tally:
    tally = Tally()
    for case in (case for file in files for case in file):
        tally.add_tags(case.true, case.said)
    return tally


def _confusions(files: list[list[Case]]) -> list[list[Any]]:
    """[what was there, what it said, how often]. `background` stands for nothing."""
    counts = Counter[tuple[str, str]]()
    for case in (case for file in files for case in file):
        counts.update((label, label) for label in case.true & case.said)
        missed, extra = case.true - case.said, case.said - case.true
        if missed or extra or not case.true:
            counts.update(product(missed or [BACKGROUND], extra or [BACKGROUND]))
    return [[*pair, count] for pair, count in sorted(counts.items())]


def _verdict(cases: list[Case]) -> dict[str, Any]:
    said = sorted({label for case in cases for label in case.said})
    return {"said": said, "mistakes": sum(len(case.true ^ case.said) for case in cases)}
