"""An alert's life: open, acknowledged, then resolved or marked wrong."""

import time
from collections.abc import Iterable
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from apps.accounts.models import User
from apps.alerts import kinds, outbox
from apps.alerts.kinds import Severity
from apps.alerts.models import Alert, Entry, Mute
from apps.files.discarding import discard
from apps.live.events import publish
from apps.projects.models import Project
from apps.projects.services import audit
from apps.web import times

PORTAL = "SitePortal"
MOST_AT_ONCE = 200
GOING_S = 90  # a hazard that was seen this recently is still going on
_GATHERS_S = 3  # cameras that fail together are noticed a few seconds apart
_UNANSWERED_S = 600  # after its last step, a hazard that goes on starts its chain again


@transaction.atomic
def raise_alert(project: Project, **evidence: Any) -> Alert:
    alert = Alert(project=project, **evidence)
    vars(alert).update(_calling(alert) if alert.is_alarm else {})
    alert.save()
    _announce(alert)
    return alert


@transaction.atomic
def revise(alert: Alert, **evidence: Any) -> None:
    """More has been seen of the same thing."""
    if changed := {name: new for name, new in evidence.items() if getattr(alert, name) != new}:
        change(alert, **changed)
        if changed.get("is_alarm") and alert.is_unclosed:
            _call_again(alert, "Became an alarm")
        elif "end_ts" in changed and (why := _why_again(alert)):
            _call_again(alert, why)


@transaction.atomic
def withdraw(alert: Alert, why: str) -> None:
    _close(alert, Alert.State.WITHDRAWN, PORTAL, why)
    log(alert, "Closed itself", note=why)
    outbox.follow_up(alert)


@transaction.atomic
def respond(alert: Alert, actor: User, state: str, note: str = "", how: str = "") -> Alert:
    alert.refresh_from_db()
    was = alert.state
    if state != Alert.State.ACKNOWLEDGED:
        _close(alert, state, str(actor), note or alert.note)
    elif not (alert.is_drill and was == state):  # everybody answers a drill
        seen = {"acknowledged_by": str(actor), "acknowledged_at": timezone.now(), "note": note}
        change(alert, [Alert.State.OPEN], state=state, **seen)
    if state == Alert.State.RESOLVED and alert.has_frames:  # it was right: nothing to learn from
        revise(alert, has_frames=False)
        discard(alert.file("frames"))
    log(alert, f"{Alert.State(state).label} {how}".strip(), actor, note)
    if alert.state != was:
        outbox.follow_up(alert)
    audit(alert.project, actor, "answered an alert", f"{alert.title}, {alert.place}: {state}")
    return alert


@transaction.atomic
def respond_to_many(ids: Iterable[int], actor: User, state: str, note: str = "") -> list[int]:
    """Returns those that it answered: somebody else may have got to the others first."""
    states = [Alert.State.OPEN] if state == Alert.State.ACKNOWLEDGED else Alert.UNCLOSED
    alerts = Alert.objects.filter(pk__in=ids, state__in=states)
    return [
        respond(alert, actor, state, note).pk
        for alert in alerts.select_related("project__organisation")
    ]


def log(alert: Alert, what: str, user: User | None = None, note: str = "") -> None:
    Entry.objects.create(
        project=alert.project,
        alert=alert,
        what=what[:400],
        by=str(user or ""),
        user=user,
        note=note,
    )
    publish(alert.project, "delivery", alert=alert.pk)


def mute_on(alert: Alert) -> Mute | None:
    """The one that lasts longest."""
    mutes = Mute.objects.filter(end_ts__gt=time.time(), subject__in=["", alert.subject])
    return next(
        (m for m in mutes.order_by("-end_ts") if m.matches(alert.kind, alert.area_id)), None
    )


def change(alert: Alert, from_states: Any = Alert.State.values, **fields: Any) -> None:
    changed = Alert.objects.filter(pk=alert.pk, state__in=from_states).update(**fields)
    alert.refresh_from_db()
    if not changed:
        raise ValidationError(f"Too late: this alert is now “{alert.get_state_display()}”.")
    _announce(alert)


def _calling(alert: Alert) -> dict[str, Any]:
    """The fields that start its chain. The courier takes it from there."""
    mute, due_ts = mute_on(alert), time.time()
    if alert.severity == Severity.FAULT:
        soon = Alert.objects.filter(kind=alert.kind, step=0, due_ts__lt=due_ts + _GATHERS_S)
        due_ts = min([due_ts + _GATHERS_S, *(each.due_ts for each in soon if each.due_ts)])
    return {"muted": mute.reason if mute else "", "due_ts": due_ts, "chain": None, "step": 0}


def _why_again(alert: Alert) -> str:
    again_s = kinds.AGAIN_AFTER_S.get(alert.severity)
    if not (again_s and alert.is_alarm and alert.end_ts > time.time() - GOING_S):
        return ""
    if alert.state == Alert.State.ACKNOWLEDGED and alert.acknowledged_at:
        since_s = alert.end_ts - alert.acknowledged_at.timestamp()
        why = f"Alarmed again: still going on {times.in_words(since_s)} after it was acknowledged"
        return why if since_s >= again_s else ""
    if alert.state != Alert.State.OPEN or alert.due_ts is not None:
        return ""
    if alert.muted:
        return "Alarmed: seen again after its mute ended"
    is_due = alert.end_ts - (alert.called_ts or 0) >= max(again_s, _UNANSWERED_S)
    return "Alarmed again: still going on, and nobody has answered" if is_due else ""


def _call_again(alert: Alert, why: str) -> None:
    change(alert, Alert.UNCLOSED, state=Alert.State.OPEN, round=alert.next_round, **_calling(alert))
    log(alert, why)


def _close(alert: Alert, state: str, by: str, note: str) -> None:
    change(alert, Alert.UNCLOSED, state=state, closed_by=by, closed_at=timezone.now(), note=note)


def _announce(alert: Alert) -> None:
    publish(alert.project, "alert", id=alert.pk, state=alert.state, is_alarm=alert.is_alarm)
