"""Changes to wearers, their files and the site's limit."""

from dataclasses import asdict
from functools import partial
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.crypto import get_random_string

from apps.accounts.models import User
from apps.alerts import services as alerts
from apps.alerts.models import Alert
from apps.crews import slots
from apps.crews.models import Strain, Wearer, Wearing
from apps.live.events import publish
from apps.projects import devices
from apps.projects.models import Project
from apps.projects.services import audit
from apps.recordings import services as recordings
from apps.recordings import uploads
from apps.recordings.models import MOTION, Recording, Upload, personal
from ml.media.sensors.vocabulary import Corrections

_LETTERS = "ACDEFHJKLMNPRTVWXY3479"  # none looks like another


@transaction.atomic
def enrol(project: Project, actor: User, crew: str, **fields: Any) -> Wearer:
    taken = set(Wearer.objects.values_list("pseudonym", flat=True))
    while (pseudonym := f"Wearer {get_random_string(4, _LETTERS)}") in taken:
        pass
    wearer = Wearer.objects.create(
        project=project, pseudonym=pseudonym, crew=_spelt(crew), **fields
    )
    _record(wearer, actor, "enrolled a wearer")
    return wearer


@transaction.atomic
def update(wearer: Wearer, actor: User, **fields: Any) -> Wearer:
    """What has been recorded stays with the crew that they were in."""
    if "crew" in fields:
        fields["crew"] = _spelt(fields["crew"], wearer)
    Wearer.objects.filter(pk=wearer.pk).update(**fields)
    wearer.refresh_from_db()
    _record(wearer, actor, "changed a wearer")
    return wearer


def issue_token(wearer: Wearer, actor: User) -> str:
    return devices.issue_token(wearer, partial(_record, wearer, actor), is_worn=True)


def revoke_token(wearer: Wearer, actor: User) -> None:
    devices.revoke_token(wearer, partial(_record, wearer, actor))


@transaction.atomic
@personal()
def erase(wearer: Wearer, actor: User) -> None:
    """Their alerts stay on record, without the name."""
    revoke_token(wearer, actor)
    for each in Wearing.objects.filter(wearer=wearer):
        if each.recording:
            recordings.delete(each.recording, actor)
        elif each.upload:
            uploads.abandon(each.upload)
    for alert in Alert.objects.filter(subject=wearer.source):
        alerts.revise(alert, person="", source="", subject="")
    _record(wearer, actor, "erased a wearer")
    wearer.delete()


@transaction.atomic
def begin_upload(project: Project, actor: User, wearer: Wearer, **fields: Any) -> Upload:
    if not fields["size"]:
        raise ValidationError({"size": "The file is empty."})
    upload = uploads.begin(project, actor, sense=MOTION, **fields)
    Wearing.objects.create(
        project=project, wearer=wearer, crew=wearer.crew, upload=upload, uploader=actor
    )
    return upload


def note_arrival(recording: Recording) -> None:
    Wearing.objects.filter(upload__recording=recording).update(recording=recording)
    publish(recording.project, "crews")


@transaction.atomic
@personal()
def correct(
    wearing: Wearing, actor: User, is_confirmed: bool, start_ts: float | None = None, **given: Any
) -> Wearing:
    """It is read again. Once confirmed it is analysed, and so are that device's later files."""
    recording = wearing.recording
    assert recording
    if recording.is_live:
        raise ValidationError("A stream has no file to correct.")
    if 0 < sum(bool(given.get(axis)) for axis in "xyz") < 3:
        raise ValidationError("Choose all three of x, y and z, or none.")
    if (axes := Corrections(**given).axes) and len(set(axes)) < 3:
        raise ValidationError("x, y and z must be three different columns.")
    if start_ts is not None:
        recordings.check_start(start_ts)
        recordings.note(recording, suggested_start_ts=start_ts)
    wearing.corrections, wearing.is_confirmed = asdict(Corrections(**given)), is_confirmed
    wearing.save(update_fields=["corrections", "is_confirmed"])
    recordings.restart_analysis(recording, actor)
    _record(wearing.wearer, actor, "said how a wearable's file is read")
    return wearing


@transaction.atomic
@personal()
def delete_file(wearing: Wearing, actor: object) -> None:
    recording = wearing.recording
    assert recording
    extent = recording.extent if recording.start_ts else None
    recordings.delete(recording, actor)
    if extent:
        slots.refresh(wearing.wearer, *extent)
    publish(wearing.project, "crews")


@transaction.atomic
def set_strain(project: Project, actor: User, **fields: Any) -> Strain:
    rule = Strain.objects.update_or_create(project=project, defaults=fields)[0]
    limit = f"{rule.limit_min} min" if rule.limit_min else "no limit"
    audit(
        project, actor, "set the limit on straining work", f"{', '.join(rule.activities)}: {limit}"
    )
    publish(project, "crews")
    return rule


def _spelt(crew: str, but: Wearer | None = None) -> str:
    """As its other members have it, since two spellings would be two crews."""
    known = Wearer.objects.exclude(pk=but.pk if but else 0).values_list("crew", flat=True)
    crew = " ".join(crew.split())
    return next((each for each in known if each.casefold() == crew.casefold()), crew)


def _record(wearer: Wearer, actor: User, action: str) -> None:
    audit(wearer.project, actor, action, wearer.pseudonym)
    publish(wearer.project, "crews")
