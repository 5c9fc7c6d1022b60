"""Resumable uploads: announce a file, then send its bytes in order, a chunk at a time."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import PureWindowsPath
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from apps.files.discarding import discard
from apps.files.errors import GapError
from apps.live.events import publish
from apps.projects.models import Area, DeviceToken, Project
from apps.projects.services import audit
from apps.projects.tenancy import Actor
from apps.recordings import quotas, senses, services, start_time
from apps.recordings.models import SOUND, Recording, Sensor, Upload
from ml.media.limits import MAX_BYTES, TOO_BIG


class WrongOffsetError(Exception):
    """The chunk does not start where the upload stands."""


@transaction.atomic
def begin(
    project: Project,
    actor: Actor,
    name: str,
    size: int,
    area: Area | None = None,
    start_ts: float | None = None,
    sensor: Sensor | None = None,
    sense: str = SOUND,
) -> Upload:
    if size > MAX_BYTES:
        raise ValidationError({"size": TOO_BIG})
    quotas.check_upload(project.organisation, size)
    if start_ts is not None:
        services.check_start(start_ts)
    sensor = actor.sensor if isinstance(actor, DeviceToken) else sensor
    upload = Upload.objects.create(
        project=project,
        name=plain_name(name),
        size=size,
        area=sensor.area if sensor else area,
        sensor=sensor,
        sense=sensor.sense if sensor else sense,
        start_ts=start_ts,
    )
    if size:
        return upload
    upload.original.write(b"")
    return _finish(upload, actor)


def plain_name(name: str) -> str:
    return " ".join(PureWindowsPath(name).name.split()) or "recording"


def append(upload: Upload, actor: Actor, offset: int, chunk: bytes) -> None:
    store(upload, offset, chunk, partial(_finish, upload, actor))


def store(upload: Any, offset: int, chunk: bytes, finish: Callable[[], object]) -> None:
    """For any row with `size`, `received` and `original`.

    The bytes are stored before the row counts them, so a crash loses at most a chunk.
    """
    if offset != upload.received or offset == upload.size:
        raise WrongOffsetError
    if offset + len(chunk) > upload.size:
        raise ValidationError(f"This goes past the {upload.size} bytes that were announced.")
    quotas.check_room(len(chunk))
    rows = type(upload).objects.filter(pk=upload.pk, received=offset)
    try:
        upload.original.append(offset, chunk)
        if offset + len(chunk) == upload.size:
            upload.original.seal()
            if upload.original.size() != upload.size:
                raise GapError
    except GapError, FileNotFoundError:
        # It starts again, rather than be accepted with a hole in it.
        rows.update(received=0)
        raise WrongOffsetError from None
    with transaction.atomic():
        upload.received = offset + len(chunk)
        if not rows.update(received=upload.received):
            raise WrongOffsetError
        if upload.received == upload.size:
            finish()


@transaction.atomic
def abandon(upload: Upload) -> None:
    if not Upload.objects.filter(pk=upload.pk, recording=None).delete()[0]:
        raise ValidationError("This upload is complete. Delete its recording instead.")
    discard(upload.folder)
    publish(upload.project, "recording")


def _finish(upload: Upload, actor: Actor) -> Upload:
    shared = ("project", "name", "sense", "key", "size", "area", "sensor", "start_ts")
    upload.recording = Recording.objects.create(
        **{name: getattr(upload, name) for name in shared},
        start_origin="" if upload.start_ts is None else Recording.Origin.GIVEN,
    )
    upload.save()
    audit(upload.project, actor, "uploaded a recording", upload.title)
    services.queue_analysis(upload.recording)
    if upload.recording.is_scan and upload.start_ts is None:  # it has no spans to misplace
        clue = start_time.find(upload.name, {})
        start_ts, origin = (
            (clue.ts, clue.origin) if clue and clue.origin else (time.time(), "portal")
        )
        services.note(upload.recording, start_ts=start_ts, start_origin=origin)
    if not upload.recording.is_sound:  # whose rule has nothing to go on before it is analysed
        senses.review(upload.recording)
    return upload
