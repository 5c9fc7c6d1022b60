"""Uploads for teaching. What a file is, is told from the file itself."""

from functools import partial
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from apps.accounts.models import User
from apps.files.discarding import discard
from apps.jobs import services as jobs
from apps.jobs.models import Job
from apps.live.events import publish
from apps.projects.models import Project
from apps.projects.services import audit
from apps.recordings import quotas, uploads
from apps.recordings.models import MOTION
from apps.teaching import examples
from apps.teaching.models import Example, Parcel
from apps.teaching.subjects import SUBJECTS
from ml.datasets import BACKGROUND
from ml.media import archives

MOST_MODEL_BYTES = 300 * 10**6


@transaction.atomic
def begin(project: Project, actor: User, name: str, size: int, **fields: Any) -> Parcel:
    """With no `sense`, it must be a model."""
    parcel = Parcel(
        project=project, owner=actor, name=uploads.plain_name(name), size=size, **fields
    )
    if not 0 < size <= (most := archives.MAX_BYTES if parcel.sense else MOST_MODEL_BYTES):
        raise ValidationError({"size": f"It is empty, or over {most // 10**6:,} MB."})
    quotas.check_upload(project.organisation, size)
    if parcel.label:
        if not parcel.sense or SUBJECTS[parcel.sense].is_boxed:
            raise ValidationError({"label": "Pictures are labelled with boxes, in the editor."})
        parcel.label = examples.label_of(parcel.sense, parcel.label)
    parcel.save()
    parcel.original.write(b"")
    return parcel


def append(parcel: Parcel, actor: User, offset: int, chunk: bytes) -> None:
    uploads.store(parcel, offset, chunk, partial(_arrived, parcel, actor))


def is_archive(parcel: Parcel) -> bool:
    start = parcel.original.read(0, 512)
    return bool(archives.kind_of(start))


def _arrived(parcel: Parcel, actor: User) -> None:
    audit(parcel.project, actor, "uploaded something to teach", parcel.sense or "a model")
    if parcel.sense and not is_archive(parcel):
        unpack_one(parcel)
    else:
        _queue(parcel, Parcel.State.OPENING, "Open an upload for teaching", "open_parcel")


def unpack_one(parcel: Parcel) -> None:
    """A label says that it is in the clip, and nothing of any other class."""
    sense, label = parcel.sense, parcel.label
    unnamed = f"uploader {parcel.owner_id}" if sense == MOTION else f"file-{parcel.key.hex[:12]}"
    example = Example(
        project=parcel.project,
        sense=sense,
        name=parcel.name,
        owner=parcel.owner,
        group=examples.group_of(parcel.project, sense, parcel.group.casefold() or unnamed),
    )
    example.ask(Example.Reason.UPLOAD)
    if label:
        example.state, example.marks, example.tags = Example.State.LABELLED, [], [label]
        example.is_complete = label == BACKGROUND
        example.checked = examples.labels(sense) if example.is_complete else [label]
    example.save()
    (example.given / examples.file_name(parcel.name)).copy_of(parcel.original)
    finish(parcel)
    examples.prepare_soon(parcel.project)


@transaction.atomic
def confirm(parcel: Parcel, actor: User) -> Parcel:
    parcel.refresh_from_db()
    if parcel.state != Parcel.State.PREVIEWED:
        raise ValidationError("This is no data set that waits to be imported.")
    audit(parcel.project, actor, "imported a data set", SUBJECTS[parcel.sense].title)
    _queue(parcel, Parcel.State.IMPORTING, "Import a data set", "import_parcel")
    return parcel


@transaction.atomic
def dismiss(parcel: Parcel, actor: User) -> None:
    if parcel.job and parcel.job.is_unfinished:
        jobs.cancel(parcel.job, actor)
    finish(parcel)
    parcel.delete()


def finish(parcel: Parcel) -> None:
    """Its row stays, for a browser whose last answer was lost."""
    Parcel.objects.filter(pk=parcel.pk).update(state=Parcel.State.DONE, group="")
    parcel.state = Parcel.State.DONE
    discard(parcel.folder)
    publish(parcel.project, "teaching")


def _queue(parcel: Parcel, state: str, title: str, task: str) -> None:
    parcel.state = state
    parcel.job = jobs.enqueue(
        parcel.project,
        title,
        f"apps.teaching.tasks.{task}",
        Job.Queue.ANALYSIS,
        parcel_id=parcel.pk,
    )
    parcel.save(update_fields=["state", "job"])
    publish(parcel.project, "teaching")
