"""What people do to examples."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils.crypto import salted_hmac

from apps.accounts.access import Right
from apps.accounts.models import User
from apps.crews import privacy
from apps.crews.models import Wearing
from apps.files import discarding
from apps.files.places import Place
from apps.inspections.models import Footage
from apps.jobs import services as jobs
from apps.jobs.models import Job
from apps.live.events import publish
from apps.projects.models import Project
from apps.projects.services import audit
from apps.recordings import senses
from apps.recordings.models import MOTION, SOUND, STEPS
from apps.teaching.models import Example, labels_in
from ml import datasets, tables
from ml.datasets import BACKGROUND
from ml.excavation.classes import LABELS as CAMERA_LABELS
from ml.teaching.senses import LONGEST_LABEL, MOST_CLASSES, RESERVED

PIN_MARGIN = 0.3  # of its box, on each side
PIN_BOX = [round(x / (1 + 2 * PIN_MARGIN), 4) for x in (PIN_MARGIN,) * 2 + (1 + PIN_MARGIN,) * 2]
_PREPARE = "apps.teaching.tasks.prepare"
_PERSON = "person-"


def open_to(request: Any) -> QuerySet[Example]:
    """A wearable's is one person's movement: for its uploader, and for occupational health."""
    rows = Example.objects.select_related("project__organisation", "recording")
    is_open = Right.PERSONAL in request.rights
    return rows if is_open else rows.filter(~Q(sense=MOTION) | Q(owner=request.user))


def note_look(request: Any, example: Example) -> None:
    if (
        wearing := example.sense == MOTION
        and Wearing.objects.filter(recording=example.recording_id or 0).first()
    ):
        privacy.note_look(request, wearing.wearer)


def media(example: Example) -> dict[str, tuple[Place, str]]:
    """Its files by name, each with its type."""
    files = {str(number): (example.frame(number), "image/jpeg") for number in range(example.frames)}
    files["clip"] = example.clip, "audio/flac" if example.sense == SOUND else "text/csv"
    files["strip"] = example.folder / "strip.jpg", "image/jpeg"
    filmed = Footage.objects.filter(pk=example.recording_id or 0, kind=Footage.Kind.VIDEO).first()
    files["video"] = filmed.video if filmed else example.folder / "video.mp4", "video/mp4"
    stored = {*example.folder.files(), *filter(Place.exists, [files["video"][0]])}
    return {name: its for name, its in files.items() if its[0] in stored}


def file_name(name: str) -> str:
    return re.sub(r"[^\w.]+", "-", name).lstrip(".")[-60:] or "file"


def labels(sense: str, usable: Collection[str] | None = None) -> list[str]:
    """What the model knows or lacks, and what people here have named. If `usable` gives the labels
    of the usable examples, only the others are read."""
    if sense == "excavation":
        return list(CAMERA_LABELS)
    model = senses.in_use(sense)
    known = model.card.labels + model.card.needs_teaching if model else []
    known += senses.labels(STEPS) if sense == STEPS else []
    named = Example.objects.filter(sense=sense).exclude(state=Example.State.SKIPPED)
    named = named if usable is None else named.exclude(Example.USABLE)
    used = (x for said in named.order_by().values_list("tags", "marks") for x in labels_in(*said))
    return sorted({*known, *used, *{*(usable or ())} - {BACKGROUND}})


def label_of(sense: str, text: str) -> str:
    """`Nail gun` -> `nail_gun`"""
    label = BACKGROUND if tables.name(text) == "nothing" else tables.name(text)
    if sense == "excavation" and label not in CAMERA_LABELS:
        raise ValidationError(f"A camera's boxes can be of: {', '.join(CAMERA_LABELS)}.")
    if not 0 < len(label) <= LONGEST_LABEL:
        raise ValidationError(f"A name needs 1 to {LONGEST_LABEL} letters or digits.")
    if label in RESERVED and not (label == BACKGROUND and sense in (SOUND, MOTION, STEPS)):
        raise ValidationError(f"“{label}” has a meaning of its own. Choose another name.")
    return label


def group_of(project: Project, sense: str, text: str) -> str:
    """Groups are listed on a model's card, so a person's is a code."""
    if sense != MOTION or re.fullmatch(_PERSON + "[0-9a-f]{10}", text):
        return text
    return (
        _PERSON
        + salted_hmac(str(project.pk), tables.name(text), algorithm="sha256").hexdigest()[:10]
    )


@transaction.atomic
def save(example: Example, actor: User, revision: int | None = None, **given: Any) -> Example:
    """Marks are kept as they are made, and are learnt from once the state is `labelled`."""
    example.refresh_from_db()
    if revision not in (None, example.revision):
        raise ValidationError("Somebody else has changed this example. Open it again.")
    if not example.is_ready and given != {"state": Example.State.SKIPPED}:
        raise ValidationError(example.problem or "This example is still being made ready.")
    was, earlier = example.state, [] if example.is_complete else example.checked
    for name, value in given.items():
        setattr(example, name, value)
    known = _check(example) if example.is_ready else set()
    if example.state == Example.State.LABELLED:
        _settle(example, known, earlier)
    example.revision += 1
    example.save()
    if example.state != was:
        audit(example.project, actor, f"left an example {example.state}", f"number {example.pk}")
        publish(example.project, "teaching")
    return example


def _check(example: Example) -> set[str]:
    """Returns all the classes that there then are."""
    sense, is_boxed = example.sense, example.subject.is_boxed
    marks = example.marks or []
    for mark in marks:
        mark["label"] = label_of(sense, mark.get("label", ""))
        (_check_box if is_boxed else _check_span)(example, mark)
    example.tags = sorted({label_of(sense, tag) for tag in example.tags})
    if len(example.tags) > (MOST_CLASSES if sense == SOUND else 0 if is_boxed else not marks):
        raise ValidationError("Only a sound can have several labels for its whole length.")
    if BACKGROUND in example.tags and (marks or example.labels):
        raise ValidationError("It cannot hold both nothing and something.")
    if not all(frame < example.frames for frame in example.seen):
        raise ValidationError({"seen": f"It has {example.frames} frames, from 0."})
    known = {*labels(sense), *example.labels}
    if len(known) > MOST_CLASSES:
        raise ValidationError(f"A sense can have {MOST_CLASSES} classes.")
    return known


def _settle(example: Example, known: set[str], earlier: list[str]) -> None:
    """What was looked for: everything only if they say so, and else what they have spoken of."""
    if example.subject.is_boxed:
        example.seen = sorted({*example.seen}) or list(range(example.frames))
    denied = {each["label"] for each in example.suggestions if example.sense == SOUND}
    if denied and not (example.is_complete or example.marks or example.tags):
        example.marks = [each | {"label": BACKGROUND} for each in example.suggestions]
    example.is_complete |= BACKGROUND in example.tags
    spoken_of = {*example.labels, *earlier, *denied}
    has_said = example.marks or example.tags or (example.subject.is_boxed and spoken_of)
    if not (example.is_complete or has_said):
        raise ValidationError("Mark something first, or say that nothing is in it.")
    example.checked = sorted(spoken_of if spoken_of and not example.is_complete else known)


def _check_span(example: Example, mark: dict[str, Any]) -> None:
    start_s, end_s = mark.get("start_s", 0), min(mark.get("end_s", 0), example.duration_s)
    if not start_s + 0.05 <= end_s or mark["end_s"] > example.duration_s + datasets.SLACK_S:
        lasts = f"{example.duration_s:.1f} s"
        raise ValidationError(f"A mark needs a start_s, then an end_s, within the clip's {lasts}.")
    mark |= {"start_s": round(start_s, 3), "end_s": round(end_s, 3)}


def _check_box(example: Example, mark: dict[str, Any]) -> None:
    x1, y1, x2, y2 = mark.get("box", (0, 0, 0, 0))
    if not (x1 + 1e-3 < x2 and y1 + 1e-3 < y2 and mark.setdefault("frame", 0) < example.frames):
        raise ValidationError(
            "A mark needs one of the frames, and a box from top left to bottom right."
        )


@transaction.atomic
def delete(example: Example, actor: User) -> None:
    """One that mirrors something elsewhere would come back, so it is skipped."""
    if example.source:
        Example.objects.filter(pk=example.pk).update(
            state=Example.State.SKIPPED, revision=F("revision") + 1
        )
    else:
        discard(example)
    audit(example.project, actor, "deleted an example", example.subject.title)
    publish(example.project, "teaching")


@transaction.atomic
def discard(example: Example) -> None:
    discarding.discard(example.folder)
    example.delete()


@transaction.atomic
def find_alike(example: Example, actor: User) -> Example:
    if not example.is_ready:
        raise ValidationError("This example is still being made ready.")
    task = "apps.teaching.tasks.find_alike"
    jobs.enqueue(
        example.project,
        "Find more like an example",
        task,
        Job.Queue.ANALYSIS,
        example_id=example.pk,
    )
    return example


def prepare_soon(project: Project) -> None:
    """One job makes ready all that are not."""
    if not is_preparing([Job.State.QUEUED]):
        jobs.enqueue(project, "Make examples ready", _PREPARE, Job.Queue.ANALYSIS)
    publish(project, "teaching")


def is_preparing(states: Sequence[str]) -> bool:
    return Job.objects.filter(task=_PREPARE, state__in=states).exists()
