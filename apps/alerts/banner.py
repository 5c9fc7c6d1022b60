"""What is waiting for an answer, in all of a person's projects."""

from dataclasses import dataclass

from django.db.models import Case, Q, When
from django_scopes import scope

from apps.alerts import kinds
from apps.alerts.kinds import Severity
from apps.alerts.models import Alert
from apps.projects.models import Project

_MOST_RINGING = 10
_IS_DANGER = Q(kind__in=kinds.of(Severity.DANGER)) & ~Q(kind=kinds.DRILL)
GRAVITY = Case(When(Alert.RINGING & _IS_DANGER, 0), When(Alert.RINGING, 1), default=2)


@dataclass(frozen=True)
class Waiting:
    alerts: list[Alert]  # the first few, the gravest first
    count: int

    @property
    def ringing(self) -> list[Alert]:
        return [alert for alert in self.alerts if alert.is_ringing]


def waiting(projects: list[Project], here: Project) -> Waiting:
    """Alarms from any of them but the demo, and what there is to review in the one that is open."""
    is_expected = Q(kind=kinds.UNWATCHED, is_alarm=False)
    to_review = Q(project=here, state=Alert.State.OPEN, muted="") & ~is_expected
    with scope(project=[each for each in projects if each == here or not each.is_demo]):
        alerts = Alert.objects.filter(Alert.RINGING | to_review)
    first = alerts.order_by(GRAVITY, "-pk").select_related("project__organisation")[:_MOST_RINGING]
    return Waiting(list(first), len(first) if len(first) < _MOST_RINGING else alerts.count())
