"""An alert's life: open, acknowledged, then resolved or marked wrong."""

from functools import partial
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Q
from django.utils import timezone

from apps.accounts.models import User
from apps.alerts.models import Alert
from apps.live.events import publish
from apps.projects.models import Project
from apps.projects.services import audit


@transaction.atomic
def raise_alert(project: Project, **evidence: Any) -> Alert:
    alert = Alert.objects.create(project=project, **evidence)
    _announce(alert)
    return alert


@transaction.atomic
def revise(alert: Alert, **evidence: Any) -> None:
    """More has been seen of the same thing."""
    if any(getattr(alert, name) != value for name, value in evidence.items()):
        _change(alert, Alert.State.values, **evidence)


@transaction.atomic
def withdraw(alert: Alert, why: str) -> None:
    _close(alert, Alert.State.WITHDRAWN, "SitePortal", why)


@transaction.atomic
def respond(alert: Alert, actor: User, state: str, note: str = "") -> Alert:
    if state == Alert.State.ACKNOWLEDGED:
        seen = {"acknowledged_by": str(actor), "acknowledged_at": timezone.now(), "note": note}
        _change(alert, [Alert.State.OPEN], state=state, **seen)
    else:
        _close(alert, state, str(actor), note or alert.note)
    if state == Alert.State.RESOLVED and alert.has_frames:  # it was right: nothing to learn from
        revise(alert, has_frames=False)
        transaction.on_commit(partial(alert.file("frames").unlink, missing_ok=True))
    audit(alert.project, actor, "answered an alert", f"{alert.title}, {alert.place}: {state}")
    return alert


def waiting() -> dict[str, Any]:
    """What the banner shows."""
    unanswered = Alert.objects.filter(state=Alert.State.OPEN)
    counts = unanswered.aggregate(count=Count("pk"), alarms=Count("pk", filter=Q(is_alarm=True)))
    first = unanswered.order_by("-is_alarm", "-pk").first() if counts["count"] else None
    return counts | {"first": first}


def _close(alert: Alert, state: str, by: str, note: str) -> None:
    _change(alert, Alert.UNCLOSED, state=state, closed_by=by, closed_at=timezone.now(), note=note)


def _change(alert: Alert, from_states: Any, **fields: Any) -> None:
    changed = Alert.objects.filter(pk=alert.pk, state__in=from_states).update(**fields)
    alert.refresh_from_db()
    if not changed:
        raise ValidationError(f"This alert is already {alert.get_state_display().lower()}.")
    _announce(alert)


def _announce(alert: Alert) -> None:
    publish(alert.project, "alert", id=alert.pk, state=alert.state, is_alarm=alert.is_alarm)
