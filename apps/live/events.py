"""The one publisher of events."""

from datetime import timedelta
from typing import Any, Literal

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django_scopes import scopes_disabled

from apps.live import bell
from apps.live.models import Event
from apps.projects.models import Project

Kind = Literal[
    "alert",
    "camera",
    "crews",
    "delivery",
    "inspection",
    "job",
    "permit",
    "plan",
    "recording",
    "scan",
    "sensor",
    "spans",
    "teaching",
]
KEPT = timedelta(days=1)


@transaction.atomic
def publish(project: Project, kind: Kind, **data: Any) -> None:
    """Call it in the transaction that makes the change, so that both happen or neither."""
    # The row stays locked until commit, which is what puts the numbers in commit order.
    row = Project.objects.filter(pk=project.pk)
    row.update(last_event=F("last_event") + 1)
    number = row.values_list("last_event", flat=True).get()
    Event.objects.create(project=project, number=number, kind=kind, data=data)
    if settings.REDIS_URL:
        transaction.on_commit(bell.ring)


@scopes_disabled()
def prune() -> None:
    Event.objects.filter(at__lt=timezone.now() - KEPT).delete()
