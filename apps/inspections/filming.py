"""The recordings that the watcher makes of a live camera, for the inspections that have it."""

import time
from collections import defaultdict
from contextlib import suppress

from django.db import transaction
from django.db.models import F
from django_scopes import scopes_disabled

from apps.cameras.models import Camera
from apps.files.errors import GapError
from apps.inspections import checks, services
from apps.inspections.models import Footage, Inspection
from apps.projects.tenancy import inside
from apps.recordings import services as recordings
from apps.recordings.models import STEPS, Recording
from apps.web import times

_ABANDONED_AFTER_S = 120


def served() -> defaultdict[int, set[int]]:
    """The inspections that have each camera."""
    found = defaultdict(set)
    for pk, camera in Inspection.objects.filter(camera__isnull=False).values_list("pk", "camera"):
        found[camera].add(pk)
    return found


@transaction.atomic
def begin(camera: Camera, start_ts: float) -> Footage:
    recording = Recording.objects.create(
        project=camera.project,
        name=f"{camera} {times.local(start_ts):%Y-%m-%d %H.%M.%S}.mp4",
        sense=STEPS,
        area=camera.area,
        is_live=True,
        start_ts=start_ts,
        start_origin=Recording.Origin.PORTAL,
    )
    footage = Footage.objects.create(
        project=camera.project, recording=recording, kind=Footage.Kind.VIDEO
    )
    for inspection in Inspection.objects.filter(camera=camera):
        services.link(inspection, footage)
    checks.recheck_users(recording)
    return footage


@transaction.atomic
def finish(recording: Recording) -> None:
    """From here on it is like an uploaded file: it is hashed, and analysed as a whole."""
    if Recording.objects.filter(pk=recording.pk, is_live=True).update(is_live=False):
        with suppress(FileNotFoundError, GapError):  # its analysis says that it cannot be read
            recording.original.seal()
            recordings.note(recording, size=recording.original.size())
        recordings.queue_analysis(recording)


def sweep() -> None:
    """Finishes what a watcher that died was recording."""
    with scopes_disabled():
        live = Recording.objects.filter(sense=STEPS, is_live=True)
        silent = live.filter(start_ts__lt=time.time() - _ABANDONED_AFTER_S - F("duration_s"))
        abandoned = list(silent.select_related("project__organisation"))
    for recording in abandoned:
        with inside(recording.project):
            finish(recording)
