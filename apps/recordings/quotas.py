"""An organisation's share of storage and of the queue. Live sources are never refused."""

import errno
from dataclasses import dataclass

from django.apps import apps
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db.models import Q, Sum
from django.template.defaultfilters import filesizeformat
from django_scopes import scopes_disabled

from apps.accounts.models import Organisation
from apps.files import room
from apps.jobs.models import Job

GB = 2**30
# Named, not imported, because some belong to the apps above this one.
_SIZED = {
    "recordings.Recording": Q(),
    "recordings.Upload": Q(recording=None),
    "teaching.Parcel": ~Q(state="done"),
    "teaching.Example": Q(),
}


@dataclass(frozen=True)
class Usage:
    stored_bytes: int
    waiting_jobs: int


def usage(organisation: Organisation) -> Usage:
    return Usage(_stored_bytes(organisation), _waiting_jobs(organisation))


def check_upload(organisation: Organisation, size: int) -> None:
    if not (settings.S3_URL or room.takes(size)):
        raise ValidationError({"size": "The portal's disk has no room for this file."})
    check_jobs(organisation)
    most = organisation.storage_gb
    if most and (used := _stored_bytes(organisation)) + size > most * GB:
        raise ValidationError(
            {
                "size": f"This file is {filesizeformat(size)}, and {organisation} has used "
                f"{filesizeformat(used)} of its {most} GB. The portal's operator can allow more."
            }
        )


def check_room(size: int) -> None:
    """For an upload that is under way. It can go on once there is room."""
    if not (settings.S3_URL or room.takes(size)):
        raise OSError(errno.ENOSPC, "What is left of the disk is kept for alerts")


def check_jobs(organisation: Organisation) -> None:
    if (most := organisation.jobs_waiting) and _waiting_jobs(organisation) >= most:
        raise ValidationError(
            f"{organisation} has {most} jobs waiting, which is its limit. Try again later."
        )


def _stored_bytes(organisation: Organisation) -> int:
    ours = Q(project__organisation=organisation)
    kinds = (apps.get_model(name)._base_manager.filter(ours, its) for name, its in _SIZED.items())
    return sum(rows.aggregate(size=Sum("size", default=0))["size"] for rows in kinds)


@scopes_disabled()
def _waiting_jobs(organisation: Organisation) -> int:
    waiting = Job.objects.filter(project__organisation=organisation, state=Job.State.QUEUED)
    return waiting.exclude(queue=Job.Queue.LIVE).count()
