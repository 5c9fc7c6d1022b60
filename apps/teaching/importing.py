"""A data set as examples. Only workers import this module."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError

from apps.recordings import senses
from apps.recordings.models import MOTION, SOUND
from apps.teaching import examples
from apps.teaching.models import Example, Parcel
from apps.teaching.subjects import SUBJECTS
from ml import datasets, tables
from ml.detection import datasets as photos
from ml.errors import BadInputError
from ml.media import pictures
from ml.media.sensors import reading as sensors
from ml.pose import reading as skeletons
from ml.sound import clips
from ml.teaching.senses import MOST_CLASSES

MOST_FILES = 5000

Incoming = tuple[Example, Path]


def root_of(folder: Path, name: str) -> Path | None:
    """The shallowest folder that holds that file: archives often wrap what they hold."""
    found = (each for each in folder.rglob(name) if "__MACOSX" not in each.parts)
    return min((each.parent for each in found), key=lambda each: len(each.parts), default=None)


def read(parcel: Parcel, root: Path) -> list[Incoming]:
    """Every file is opened, so that each fault is named before anything is imported."""
    incoming = list((_photos if SUBJECTS[parcel.sense].is_boxed else _recordings)(parcel, root))
    if len(incoming) > MOST_FILES:
        raise BadInputError(f"A data set may have {MOST_FILES:,} files.")
    named, faults = {label for example, _ in incoming for label in example.labels}, tables.Faults()
    for label in sorted(named):
        try:
            examples.label_of(parcel.sense, label)
        except ValidationError as error:
            faults.append(f"The label {label}: {error.messages[0]}")
    faults.refuse()
    if len({*named, *examples.labels(parcel.sense)}) > MOST_CLASSES:
        raise BadInputError(f"A sense can have {MOST_CLASSES} classes.")
    return incoming


def preview(parcel: Parcel, incoming: list[Incoming]) -> dict[str, Any]:
    model = senses.in_use(parcel.sense)
    counts = Counter(label for example, _ in incoming for label in example.labels)
    return {
        "files": len(incoming),
        "groups": len({example.group for example, _ in incoming}),
        "empty": sum(e.marks is not None and not e.labels for e, _ in incoming),
        "unlabelled": sum(example.marks is None for example, _ in incoming),
        "classes": [
            {"label": label, "files": count, "is_new": not model or label not in model.card.labels}
            for label, count in sorted(counts.items())
        ],
    }


def _recordings(parcel: Parcel, root: Path) -> Iterator[Incoming]:
    if parcel.sense == SOUND:
        listed = clips.examples_in([root], is_enclosed=True)
    else:
        listed = datasets.load(
            [root], lambda path: _duration_s(parcel.sense, path), is_enclosed=True
        )
    model = senses.in_use(parcel.sense)
    known = {*(model.card.labels if model else ()), *(x for each in listed for x in each.labels)}
    for each in listed:
        marks = [{"label": s.label, "start_s": s.start_s, "end_s": s.end_s} for s in each.spans]
        checked = each.labels | (each.checked or known)
        yield _example(
            parcel,
            each.path,
            each.session,
            marks=marks,
            tags=sorted(each.weak),
            checked=sorted(checked),
        )


def _duration_s(sense: str, path: Path) -> float:
    if sense != MOTION:
        return skeletons.read(path).duration_s
    position = senses.model_in_use(MOTION).card.input["sensors"][0][0]
    return sensors.read_file(path, position).duration_s


def _photos(parcel: Parcel, root: Path) -> Iterator[Incoming]:
    faults = tables.Faults()
    labelled = {each.stem for each in root.glob("labels/*")}
    for photo in photos.load([root], senses.model_in_use(parcel.sense).card.labels):
        try:
            pictures.fitted(photo.path, 64)
        except BadInputError as error:
            faults.add(photo.path, None, error)
        if photo.path.stem not in labelled:  # it may hold nothing, or nobody may have looked
            yield _example(parcel, photo.path, photo.group, Example.State.WAITING)
            continue
        marks = [{"label": x["label"], "frame": 0, "box": x["box"]} for x in photo.boxes.listed(5)]
        yield _example(
            parcel, photo.path, photo.group, marks=marks, seen=[0], checked=sorted(photo.checked)
        )
    faults.refuse()


def _example(
    parcel: Parcel, path: Path, group: str, state: str = Example.State.LABELLED, **said: Any
) -> Incoming:
    example = Example(
        project=parcel.project,
        sense=parcel.sense,
        name=path.name[-255:],
        owner=parcel.owner,
        group=examples.group_of(parcel.project, parcel.sense, group[:200]),
        state=state,
        **said,
    )
    example.ask(Example.Reason.UPLOAD)
    return example, path
