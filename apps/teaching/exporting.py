"""Examples as the data sets that `siteportal train` reads. Nothing unseen becomes a negative."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from django.db.models import QuerySet

from apps.teaching.models import Example
from apps.teaching.subjects import Subject
from apps.web import streaming
from ml import spans
from ml.datasets import BACKGROUND

Member = tuple[str, Iterable[bytes]]
_LEAST_S = 0.5  # of unmarked time, or it is only the edge of a mark


def usable(rows: QuerySet[Example], sense: str) -> QuerySet[Example]:
    rows = rows.filter(Example.USABLE, sense=sense).order_by("pk")
    return rows.prefetch_related("project", "recording").defer("suggestions", "likeness")


def members(
    subject: Subject, examples: Sequence[Example], without: Collection[str] = ()
) -> Iterator[Member]:
    """A file's name starts with its example's number. Classes `without` are left unlabelled."""
    return (_yolo if subject.is_boxed else _listed)(examples, without)


def write(folder: Path, files: Iterable[Member]) -> None:
    for name, parts in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("wb") as file:
            file.writelines(parts)


def _listed(examples: Sequence[Example], without: Collection[str]) -> Iterator[Member]:
    rows: list[Sequence[object]] = [("file", "label", "group", "start_s", "end_s", "checked")]
    for example in examples:
        name, checked = f"{example.pk}{Path(example.clip.name).suffix}", _checked(example, without)
        its = [row for row in labelled(example) if row[0] not in without]
        if its and checked:
            rows += [(name, label, example.group, *times, checked) for label, *times in its]
            yield name, example.clip.parts()
    yield "labels.csv", streaming.as_csv(rows)


def labelled(example: Example) -> list[tuple]:
    """Of a clip: each label, with its times if it has any."""
    marked = [(mark["label"], mark["start_s"], mark["end_s"]) for mark in example.marks or ()]
    rest = []
    if example.is_complete and not example.tags:
        rest = spans.subtract([(0, example.duration_s)], [each[1:] for each in marked])
    empty = [(BACKGROUND, round(a, 3), round(b, 3)) for a, b in rest if b - a >= _LEAST_S]
    return [(tag, "", "") for tag in example.tags] + marked + empty


def _yolo(examples: Sequence[Example], without: Collection[str]) -> Iterator[Member]:
    names = sorted(
        {label for each in examples for label in (*each.labels, *each.checked)} - {*without}
    )
    rows: list[Sequence[object]] = [("image", "group", "checked")]
    for example in examples:
        for frame in example.seen if (checked := _checked(example, without)) else ():
            stem, lines = f"{example.pk}-{frame}", []
            for mark in example.marks or ():
                if mark["frame"] == frame and mark["label"] in names:
                    x1, y1, x2, y2 = mark["box"]
                    numbers = (f"{x:.5f}" for x in ((x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1))
                    lines.append(f"{names.index(mark['label'])} {' '.join(numbers)}\n".encode())
            rows.append((f"{stem}.jpg", example.group, checked))
            yield f"images/{stem}.jpg", example.frame(frame).parts()
            yield f"labels/{stem}.txt", lines
    yield "classes.txt", [f"{name}\n".encode() for name in names]
    yield "index.csv", streaming.as_csv(rows)


def _checked(example: Example, without: Collection[str]) -> str:
    return " ".join(sorted({*example.checked} - {*without}))
