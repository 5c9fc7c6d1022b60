"""Takes a wearer's batches, and hands what is new to the live worker.

A reading is known by its moment, so one that comes late, twice or out of order counts once.
"""

import time
from typing import Any

import numpy as np
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django_scopes import scopes_disabled

from apps.crews import alerting, samples
from apps.crews.models import Wearer, Wearing
from apps.crews.samples import Rows
from apps.jobs import services as jobs
from apps.jobs.models import Job
from apps.live.events import publish
from apps.projects.models import Project
from apps.projects.tenancy import inside
from apps.recordings.models import MOTION, Recording, personal
from apps.web import times

WORK_EVERY_S = 60
_TASK = "apps.crews.tasks.analyse_streams"
_WORK_AT_ONCE = 3  # wearers, so that a fall never waits long behind their activities
_MOST_AGE_S, _MOST_LEAD_S, _MOST_LENGTH_S = 31 * 86400, 60, 86400
_SAME_CLOCK_S, _SLOWEST_S = 30, 600
_FASTEST_HZ = 1000


@transaction.atomic
@personal()
def receive(wearer: Wearer, rows: Rows, sent_ts: float | None = None) -> None:
    """`sent_ts` is the device's clock now. A slow network must not move a batch that is resent."""
    if not len(rows):
        return
    now, offset_s = time.time(), wearer.clock_offset_s
    if sent_ts is None:
        offset_s = 0
    elif (
        not -_SAME_CLOCK_S
        <= now - sent_ts - offset_s
        <= (_SLOWEST_S if wearer.last_batch_ts else _SAME_CLOCK_S)
    ):
        offset_s = round(now - sent_ts)
    rows = rows + np.array((offset_s, 0, 0, 0))
    first, last = rows[[0, -1], 0].tolist()
    if not now - _MOST_AGE_S < first <= last < now + _MOST_LEAD_S:
        raise ValidationError(
            "Its times are in the future, or over a month ago. Set the device's clock."
        )
    if last - first > _MOST_LENGTH_S or len(rows) > 50 + (last - first) * _FASTEST_HZ:
        raise ValidationError(f"A batch may last a day, at {_FASTEST_HZ} Hz at most.")
    for day in times.days_between(first, last + 0.002):
        start_ts, end_ts = times.day_bounds(day)
        if len(some := rows[(rows[:, 0] >= start_ts) & (rows[:, 0] < end_ts)]):
            _store(_of_day(wearer, start_ts, end_ts, some[0, 0]), some)
    fresh = {"heard_ts": now, "is_missed": False} if now - last < alerting.SILENT_AFTER_S else {}
    Wearer.objects.filter(pk=wearer.pk).update(last_batch_ts=now, clock_offset_s=offset_s, **fresh)
    if fresh and (wearer.is_missed or not wearer.heard_ts):
        alerting.heard_again(wearer)


def _of_day(wearer: Wearer, start_ts: float, end_ts: float, first_ts: float) -> Wearing:
    days = Wearing.objects.filter(wearer=wearer, recording__is_live=True).select_related(
        "recording"
    )
    if found := days.filter(
        recording__start_ts__gte=start_ts, recording__start_ts__lt=end_ts
    ).first():
        return found
    recording = Recording.objects.create(
        project=wearer.project,
        name="Streamed",
        sense=MOTION,
        is_live=True,
        start_ts=first_ts,
        start_origin=Recording.Origin.DEVICE,
    )
    publish(wearer.project, "crews")
    return Wearing.objects.create(
        project=wearer.project,
        wearer=wearer,
        crew=wearer.crew,
        recording=recording,
        is_confirmed=True,
    )


def _store(wearing: Wearing, rows: Rows) -> None:
    recording = wearing.recording
    assert recording
    recording.project = wearing.wearer.project
    added, new = samples.append(recording, rows), rows[[0, -1], 0].tolist()
    first, last = widened(list(recording.extent), new)
    Recording.objects.filter(pk=recording.pk).update(
        start_ts=first, duration_s=last - first, size=F("size") + added
    )
    Wearing.objects.filter(pk=wearing.pk).update(
        new_to_falls=widened(wearing.new_to_falls, new),
        new_to_work=widened(wearing.new_to_work, new),
    )


def widened(known: list[float] | None, new: list[float]) -> list[float]:
    return [min(known[0], new[0]), max(known[1], new[1])] if known else new


def sweep() -> None:
    """An app may push five times a second, so one job takes all that a project has had."""
    is_due = Q(new_to_work__isnull=False, worked_ts__lt=time.time() - WORK_EVERY_S)
    waiting = Q(new_to_falls__isnull=False) | is_due
    with scopes_disabled():
        busy = Wearing.objects.filter(waiting).values("project")
        projects = list(Project.objects.filter(pk__in=busy).select_related("organisation"))
    for project in projects:
        with inside(project), transaction.atomic():
            if not Job.objects.filter(task=_TASK, state__in=Job.UNFINISHED).exists():
                _hand_over(project, is_due)


def _hand_over(project: Project, is_due: Q) -> None:
    falls = _taken(Wearing.objects.filter(new_to_falls__isnull=False), "new_to_falls")
    longest_waiting = Wearing.objects.filter(is_due).order_by("worked_ts")[:_WORK_AT_ONCE]
    work = _taken(longest_waiting, "new_to_work", worked_ts=time.time())
    title = "Analyse what wearables have sent"
    jobs.enqueue(project, title, _TASK, Job.Queue.LIVE, falls=falls, work=work)


def _taken(rows: QuerySet[Wearing], field: str, **changes: float) -> list[list[Any]]:
    """Each row's key with its new time, which is then no longer new."""
    taken = [[pk, *new] for pk, new in rows.values_list("pk", field)]
    Wearing.objects.filter(pk__in=[each[0] for each in taken]).update(**{field: None}, **changes)
    return taken
