"""The first steps on a site of one's own."""

from dataclasses import dataclass

from django.urls import reverse

from apps.accounts.models import Organisation
from apps.alerts.models import Alert
from apps.projects import tenancy
from apps.projects.models import Project
from apps.recordings.models import Recording, Sensor


@dataclass(frozen=True)
class Step:
    text: str
    url: str
    is_done: bool


def steps(organisation: Organisation, project: Project | None) -> list[Step]:
    """Nothing, once all are done."""
    has_sensor = has_answered = False
    if project:
        with tenancy.inside(project):
            has_sensor = Sensor.objects.exists() or Recording.objects.exists()
            has_answered = Alert.objects.exclude(
                state__in=[Alert.State.OPEN, Alert.State.WITHDRAWN], acknowledged_at=None
            ).exists()
    found = [
        Step(
            "Make a project for your site",
            reverse("project-new", args=[organisation.slug]),
            bool(project),
        ),
        Step(
            "Add a camera or a microphone, or upload a recording",
            project.url("live") if project else "",
            has_sensor,
        ),
        Step(
            "Run a drill, and acknowledge its alert",
            project.url("reach") if project else "",
            has_answered,
        ),
    ]
    return [] if has_sensor and has_answered else found
