"""Notices time for which the portal was off or asleep, and tells each project that it was blind."""

import time

from django.db import transaction
from django.db.models import Q, QuerySet
from django_scopes import scopes_disabled

from apps.alerts import services as alerts
from apps.projects.models import WHOLE_SITE, Project
from apps.projects.tenancy import inside
from apps.recordings.models import Sensor
from apps.uptime.models import Portal
from apps.web import times

LEAST_S = 60  # a restart is shorter, and shows on the chart alone
_NOTES_EVERY_S = 5
_MICROPHONE_S = 120


@scopes_disabled()
def watchers(at_ts: float) -> QuerySet[Sensor]:
    """Cameras that are meant to be watching, and microphones that had just been heard."""
    is_camera = Q(camera__is_paused=False) & ~Q(camera__sealed="")
    return Sensor.objects.filter(is_camera | Q(last_chunk_ts__gt=at_ts - _MICROPHONE_S))


def sweep() -> None:
    last_ts, now = Portal.one().running_ts, time.time()
    if last_ts and 0 <= now - last_ts < _NOTES_EVERY_S:
        return
    with transaction.atomic():
        is_first = Portal.objects.filter(running_ts=last_ts).update(running_ts=now)
        if is_first and last_ts and now - last_ts >= LEAST_S:
            with scopes_disabled():
                projects = Project.objects.filter(pk__in=watchers(last_ts).values("project"))
            for project in projects:
                with inside(project):
                    _own_up(project, last_ts, now)


def _own_up(project: Project, start_ts: float, end_ts: float) -> None:
    alerts.raise_alert(
        project,
        kind="downtime",
        source="portal",
        is_alarm=True,
        title=f"Unwatched for {times.in_words(end_ts - start_ts)}: the portal was not running",
        summary=(
            f"Its computer was off or asleep, or it was stopped, until {times.briefly(end_ts)}. "
            "No zone was watched in that time."
        ),
        place=WHOLE_SITE,
        start_ts=start_ts,
        end_ts=end_ts,
        link=f"{project.url('activity')}?start={start_ts - 60:.0f}&end={end_ts + 60:.0f}",
    )
