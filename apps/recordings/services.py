"""Changes to a recording."""

import time
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, RestrictedError

from apps.accounts.models import User
from apps.alerts import services as alerts
from apps.alerts.models import Alert
from apps.files.discarding import discard
from apps.jobs import services as jobs
from apps.jobs.models import Job
from apps.live.events import publish
from apps.projects.services import audit
from apps.recordings import senses, start_time
from apps.recordings.models import Coverage, Piece, Recording, Span
from apps.web.times import iso
from ml.errors import BadInputError
from ml.media.containers import Header

_EMPTIED = "Its sound has been deleted under the retention rule, so it stays as it is."


def check_start(start_ts: float) -> None:
    if start_ts > time.time() + start_time.FUTURE_SLACK_S:
        raise ValidationError({"start": "That is in the future."})


def queue_analysis(recording: Recording) -> None:
    recording.job = jobs.enqueue(
        recording.project,
        f"Analyse {recording.title}",
        senses.FILE_TASKS[recording.sense],
        Job.Queue.ANALYSIS,
        recording_id=recording.pk,
    )
    note(recording, job=recording.job)


def note(recording: Recording, **fields: Any) -> None:
    """Save these fields alone, since a person and a worker may each be changing others."""
    for name, value in fields.items():
        setattr(recording, name, value)
    recording.save(update_fields=list(fields))
    publish(recording.project, "recording", id=recording.pk)


@transaction.atomic
def analyse_again(recording: Recording, actor: User) -> Recording:
    if recording.is_live and recording.is_steps:
        raise ValidationError("It is still being recorded.")
    if recording.is_live and not recording.is_sound:
        raise ValidationError(
            "A live camera's video is not stored, so it cannot be analysed again."
        )
    if recording.is_emptied:
        raise ValidationError(_EMPTIED)
    audit(recording.project, actor, "asked for a new analysis", recording.name)
    restart_analysis(recording, actor)
    return recording


def restart_analysis(recording: Recording, actor: User) -> None:
    _stop_analysis(recording, actor)
    queue_analysis(recording)


def for_job(job: Job, recording_id: int) -> Recording:
    if not (recording := Recording.objects.filter(pk=recording_id, job=job).first()):
        raise BadInputError("The recording has been deleted, or has a newer analysis.")
    return recording


def note_header(recording: Recording, header: Header) -> None:
    facts: dict[str, object] = {"duration_s": recording.duration_s or header.duration_s or 0}
    if recording.start_ts is None and (clue := start_time.find(recording.name, header.tags)):
        facts["start_ts" if clue.origin else "suggested_start_ts"] = clue.ts
        facts["start_origin"] = clue.origin
    note(recording, **facts)


@transaction.atomic
def update(recording: Recording, actor: User, **fields: Any) -> Recording:
    """Set `area` or `start_ts`. Spans and decisions move with the recording."""
    recording.refresh_from_db()
    changed = {name: new for name, new in fields.items() if getattr(recording, name) != new}
    if not changed:
        return recording
    if recording.is_live:
        raise ValidationError("A live recording takes its time and area from its device.")
    if recording.is_emptied:
        raise ValidationError(_EMPTIED)
    if "start_ts" in changed:
        check_start(changed["start_ts"])
        _shift(recording, changed["start_ts"] - (recording.start_ts or 0))
        changed["start_origin"] = Recording.Origin.GIVEN
    note(recording, **changed)
    when = iso(recording.start_ts) if recording.start_ts else "no start time"
    audit(
        recording.project,
        actor,
        "placed a recording",
        f"{recording.name}: {recording.place}, {when}",
    )
    if not recording.is_scan:
        restart_analysis(recording, actor)
    if recording.is_steps or recording.is_scan:
        senses.review(recording)
    return recording


@transaction.atomic
def delete(recording: Recording, actor: object) -> None:
    recording.refresh_from_db()
    _stop_analysis(recording, actor)
    for alert in Alert.objects.filter(source=recording.source):
        alerts.revise(alert, link="", sound="")
        if alert.is_unclosed and not (alert.is_alarm and (alert.has_still or alert.person)):
            alerts.withdraw(alert, f"{actor} deleted the recording.")
    audit(recording.project, actor, "deleted a recording", recording.title)
    publish(recording.project, "recording", id=recording.pk)
    discard(recording.folder)
    try:
        recording.delete()
    except RestrictedError:
        raise ValidationError(
            "It is evidence in an inspection, or in a signed report, so it cannot be deleted."
        ) from None


def _stop_analysis(recording: Recording, actor: object) -> None:
    if job := Job.objects.filter(pk=recording.job_id or 0, state__in=Job.UNFINISHED).first():
        jobs.cancel(job, actor)


def _shift(recording: Recording, by_s: float) -> None:
    edges = ("start_ts", "end_ts")
    for rows, names in (
        (Piece.objects.filter(recording=recording), edges),
        (Coverage.objects.filter(recording=recording), edges),
        (Span.objects.filter(recording=recording), (*edges, "found_start_ts", "found_end_ts")),
    ):
        rows.update(**{name: F(name) + by_s for name in names})
    recording.note_new_spans()
    for alert in Alert.objects.filter(source=recording.source):
        start_ts, end_ts = alert.start_ts + by_s, alert.end_ts + by_s
        alerts.revise(alert, **evidence(recording, start_ts, end_ts))


def evidence(recording: Recording, start_ts: float, end_ts: float) -> dict[str, Any]:
    """The fields by which an alert points at a stretch of a recording."""
    camera = None if recording.is_sound else recording.sensor
    return {
        "place": camera.place if camera else recording.place,
        "area_id": recording.area_id or (camera and camera.area_id),
        "start_ts": start_ts,
        "end_ts": end_ts,
        "link": recording.chart_url(start_ts, end_ts),
        "sound": recording.sound_url(start_ts, end_ts),
    }
