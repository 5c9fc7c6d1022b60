"""What each site needs from a person now. Any number of sites cost the same few queries."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db.models import Count, QuerySet
from django.utils import timezone
from django_scopes import scope

from apps.alerts import kinds
from apps.alerts.models import Alert
from apps.cameras.models import Camera
from apps.crews import alerting
from apps.crews.models import Wearer
from apps.inspections import register
from apps.inspections.models import Inspection, NonConformance
from apps.projects.models import Project
from apps.recordings import sensors
from apps.recordings.models import SOUND, Sensor
from apps.toolmaps import hazards

_WAITING = (Inspection.State.HOLD_POINT, Inspection.State.TO_REVIEW, Inspection.State.TO_SIGN)


@dataclass
class Needs:
    project: Project
    dangers: int = 0  # of the next
    alarms: int = 0  # of the next
    alerts: int = 0  # that are not closed
    inspections: int = 0
    overdue: int = 0
    hazards: int = 0
    eyes: list[bool] = field(default_factory=list)  # whether each live sensor is watching

    @property
    def blind(self) -> int:
        return self.eyes.count(False)

    @property
    def rank(self) -> tuple[int, ...]:
        """The greater, the sooner."""
        urgent = self.dangers, self.alarms, self.blind, self.hazards + self.overdue
        return not self.project.is_demo, *urgent, self.alerts + self.inspections


def of(projects: Sequence[Project]) -> list[Needs]:
    """The neediest first."""
    found = {project.pk: Needs(project) for project in projects}
    with scope(project=list(projects)):
        ringing = Alert.objects.filter(Alert.RINGING)
        counted: dict[str, QuerySet] = {
            "dangers": ringing.filter(kind__in=kinds.of(kinds.Severity.DANGER)),
            "alarms": ringing,
            "alerts": Alert.objects.filter(state__in=Alert.UNCLOSED),
            "inspections": register.current().filter(state__in=_WAITING),
            "overdue": NonConformance.objects.filter(closed_at=None, due__lt=timezone.localdate()),
            "hazards": hazards.uncleared(),
        }
        for name, rows in counted.items():
            for pk, count in rows.order_by().values_list("project").annotate(Count("pk")):
                setattr(found[pk], name, count)
        for camera in Camera.objects.exclude(sealed=""):
            found[camera.project_id].eyes.append(not camera.is_unwatched)
        for sensor in Sensor.objects.filter(sense=SOUND).exclude(last_chunk_ts=None):
            found[sensor.project_id].eyes.append(sensors.state(sensor) == "listening")
        for wearer in Wearer.objects.exclude(token=None):
            wearer.project = found[wearer.project_id].project
            state = alerting.state(wearer)
            if state in ("watched", "falls not watched") or alerting.is_overdue(wearer):
                found[wearer.project_id].eyes.append(state == "watched")
    return sorted(found.values(), key=lambda needs: needs.rank, reverse=True)


def wearers() -> list[tuple[str, int]]:
    """How many are in each state."""
    return sorted(Counter(map(alerting.state, Wearer.objects.all())).items(), reverse=True)
