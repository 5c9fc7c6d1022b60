"""Adding evidence to an inspection."""

import hashlib
import time
from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.db import transaction

from apps.accounts.models import User
from apps.cameras.models import Camera
from apps.inspections import checks, evidence
from apps.inspections.models import Footage, Held, Inspection, Method, Release, Use
from apps.live.events import publish
from apps.projects.models import Project
from apps.projects.services import audit
from apps.recordings import decisions
from apps.recordings import services as recordings
from apps.recordings.models import STEPS, Recording, Span
from apps.web.times import iso
from ml.media.limits import MAX_DURATION_S

MOST_AT_ONCE = 2000
_CLOCK_SLACK_S = 120


def unsigned(inspection: Inspection) -> Inspection:
    """Inside the transaction that changes it."""
    inspection.refresh_from_db()
    if inspection.is_signed:
        raise ValidationError(f"{inspection} is signed. Start a correction to change it.")
    return inspection


def record(inspection: Inspection, actor: User, action: str, detail: object = "") -> Inspection:
    """After any change that a person makes."""
    checks.recheck(inspection)
    audit(inspection.project, actor, action, f"{inspection}: {detail}".removesuffix(": "))
    publish(inspection.project, "inspection", id=inspection.pk)
    return inspection


@transaction.atomic
def assign(
    inspections: Sequence[Inspection], actor: User, footage: Sequence[Footage]
) -> Sequence[Inspection]:
    """Each recording serves each inspection."""
    if len(inspections) * len(footage) > MOST_AT_ONCE:
        raise ValidationError(f"Recordings times elements may come to {MOST_AT_ONCE} at most.")
    for inspection in inspections:
        unsigned(inspection)
        for each in footage:
            link(inspection, each)
        checks.recheck(inspection, by_model=True)
        record(inspection, actor, "added evidence", ", ".join(map(str, footage)))
    return inspections


def link(inspection: Inspection, footage: Footage) -> None:
    recording, is_practice = footage.recording, inspection.is_practice
    is_real = footage.uses.exclude(inspection__element=None).exists() or _is_held(footage)
    if is_real if is_practice else footage.uses.filter(inspection__element=None).exists():
        raise ValidationError(f"{footage} cannot serve both a practice and a real inspection.")
    Use.objects.get_or_create(project=inspection.project, inspection=inspection, footage=footage)
    area_id = recording.area_id or (inspection.element and inspection.element.area_id)
    if (recording.area_id, recording.is_practice) != (area_id, is_practice):
        recordings.note(recording, area_id=area_id, is_practice=is_practice)


@transaction.atomic
def trim(use: Use, actor: User, from_s: float | None = None, to_s: float | None = None) -> Use:
    unsigned(use.inspection)
    use.from_s, use.to_s = from_s or 0, to_s
    if use.from_s >= min(
        use.footage.recording.duration_s, MAX_DURATION_S if to_s is None else to_s
    ):
        raise ValidationError("The part must begin inside the recording, and end after it begins.")
    use.save()
    record(use.inspection, actor, "chose a part of a recording", use.footage)
    return use


@transaction.atomic
def take_out(use: Use, actor: User) -> None:
    """A recording stays, for other inspections. A statement that nothing else uses goes."""
    inspection, footage, name = unsigned(use.inspection), use.footage, str(use.footage)
    if inspection.camera_id and footage.recording.is_live:
        raise ValidationError("Stop the camera first.")
    use.delete()
    if footage.kind == Footage.Kind.STATEMENT and not (footage.uses.exists() or _is_held(footage)):
        recordings.delete(footage.recording, actor)
    record(inspection, actor, "took out evidence", name)


@transaction.atomic
def witness(
    inspection: Inspection,
    actor: User,
    activity: str,
    start_ts: float,
    end_ts: float,
    note: str = "",
) -> Inspection:
    """The statement is kept as a recording of its own, with a hash like any other."""
    if activity not in unsigned(inspection).version.activities:
        raise ValidationError({"activity": "This is not a step of the method."})
    if not 0 < end_ts - start_ts <= MAX_DURATION_S:
        raise ValidationError({"end_ts": "It must end after it begins, and within 25 hours."})
    _check_past("end_ts", end_ts)
    text = (
        f"{actor} ({actor.email}) witnessed {activity.replace('_', ' ')} at {inspection},\n"
        f"from {iso(start_ts)} to {iso(end_ts)}, and said so at {iso(time.time())}.\n{note}\n"
    ).encode()
    recording = Recording.objects.create(
        project=inspection.project,
        name=f"Witnessed by {actor}"[:251] + ".txt",
        sense=STEPS,
        size=len(text),
        start_ts=start_ts,
        start_origin=Recording.Origin.GIVEN,
        duration_s=end_ts - start_ts,
    )
    recording.original.write(text)
    footage = Footage.objects.create(
        project=inspection.project,
        recording=recording,
        kind=Footage.Kind.STATEMENT,
        sha256=hashlib.sha256(text).hexdigest(),
        note=note,
    )
    link(inspection, footage)
    decisions.add(recording, actor, activity, start_ts, end_ts)
    return record(inspection, actor, "witnessed a step", activity)


@transaction.atomic
def vouch(footage: Footage, actor: User, is_watched: bool) -> Footage:
    """That every step in it is marked and every mark is right. Its other time counts as seen."""
    if not footage.is_moving or footage.recording.is_live:
        raise ValidationError("Only a finished video can be watched through.")
    uses = list(footage.uses.select_related("inspection__version")) if is_watched else []
    if is_watched and not uses:
        raise ValidationError("Assign it first: its method says which steps to look for.")
    sought = {name for use in uses for name in use.inspection.version.activities}
    rows = Span.objects.filter(recording=footage.pk, label__in=sought - set(footage.watched_for))
    for row in evidence.unopposed(list(rows)):
        decisions.correct(row, actor)
    footage.watched_by, footage.watched_for = str(actor) * is_watched, sorted(sought)
    footage.save(update_fields=["watched_by", "watched_for"])
    action = "said that every step is marked" if is_watched else "withdrew “every step is marked”"
    audit(footage.project, actor, action, str(footage))
    checks.recheck_users(footage.recording)
    return footage


@transaction.atomic
def release(
    inspection: Inspection, actor: User, step: str, released_ts: float | None = None, note: str = ""
) -> Inspection:
    if not any(s.name == step and s.is_hold_point for s in unsigned(inspection).version.plain):
        raise ValidationError({"step": "This is not a hold point of the method."})
    if earlier := inspection.releases.filter(step=step).first():
        raise ValidationError(f"{earlier.by} has already released it.")
    _check_past("released_ts", released_ts := released_ts or time.time())
    Release.objects.create(
        project=inspection.project,
        inspection=inspection,
        step=step,
        released_ts=released_ts,
        by=str(actor),
        note=note,
    )
    return record(inspection, actor, "released a hold point", f"{step}, at {iso(released_ts)}")


@transaction.atomic
def hold_again(inspection: Inspection, actor: User, step: str) -> Inspection:
    if not unsigned(inspection).releases.filter(step=step).delete()[0]:
        raise ValidationError({"step": "This step has not been released."})
    return record(inspection, actor, "withdrew a release", step)


@transaction.atomic
def film(inspection: Inspection, actor: User, camera: Camera | None = None) -> Inspection:
    """The watcher records the camera for as long as it is set."""
    if camera and not camera.sealed:
        raise ValidationError({"camera": "This camera has no live stream."})
    if camera and inspection.is_practice:
        raise ValidationError("A practice takes uploaded recordings only.")
    unsigned(inspection).camera = camera
    inspection.save(update_fields=["camera"])
    return record(
        inspection, actor, "started a camera" if camera else "stopped a camera", camera or ""
    )


@transaction.atomic
def take_latest_version(inspection: Inspection, actor: User) -> Inspection:
    unsigned(inspection).version = inspection.version.method.latest
    inspection.save(update_fields=["version"])
    return record(inspection, actor, "changed the method's version", inspection.version)


@transaction.atomic
def start_practice(project: Project, actor: User, trainee: str, method: Method) -> Inspection:
    practice = Inspection.objects.create(project=project, trainee=trainee, version=method.latest)
    return record(practice, actor, "started a practice")


@transaction.atomic
def delete_practice(inspection: Inspection, actor: User) -> None:
    if not inspection.is_practice:
        raise ValidationError("Only a practice can be deleted.")
    record(inspection, actor, "deleted a practice")
    inspection.delete()


def _is_held(footage: Footage) -> bool:
    return Held.objects.filter(footage=footage).exists()


def _check_past(field: str, ts: float) -> None:
    if ts > time.time() + _CLOCK_SLACK_S:
        raise ValidationError({field: "That is in the future."})
