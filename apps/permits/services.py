"""Issuing, extending and revoking permits."""

import time
from collections.abc import Iterable
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from apps.accounts.models import User
from apps.live.events import publish
from apps.permits import reminders
from apps.permits.models import Permit
from apps.projects.models import Project
from apps.projects.services import audit
from apps.web import times

LONGEST_DAYS = 31


@transaction.atomic
def issue(project: Project, actor: User, zones: Iterable[Any], **fields: Any) -> Permit:
    place = ", ".join(dict.fromkeys(str(zone) for zone in zones))[:300]
    permit = Permit(project=project, place=place, entered_by=str(actor), **fields)
    _check(permit)
    permit.save()
    permit.zones.set(zones)
    _record(permit, actor, "issued a permit")
    return permit


@transaction.atomic
def extend(permit: Permit, actor: User, end_ts: float) -> Permit:
    """Not one that has run out: that would excuse the time in between."""
    _must_be_current(permit)
    if end_ts <= permit.end_ts:
        raise ValidationError({"end_ts": "Give a later end. To end it sooner, revoke it."})
    permit.end_ts, permit.is_warned = end_ts, False
    _check(permit)
    permit.save()
    reminders.withdraw(permit, f"{actor} extended it to {times.briefly(end_ts)}.")
    _record(permit, actor, "extended a permit")
    return permit


@transaction.atomic
def revoke(permit: Permit, actor: User, reason: str) -> Permit:
    _must_be_current(permit)
    permit.revoked_ts, permit.revoked_by, permit.revoked_why = time.time(), str(actor), reason
    permit.save()
    reminders.withdraw(permit, f"{actor} revoked it.")
    _record(permit, actor, "revoked a permit", f": {reason}")
    return permit


def _must_be_current(permit: Permit) -> None:
    permit.refresh_from_db()
    if permit.is_over:
        raise ValidationError("This permit is over. Issue a new one.")


def _check(permit: Permit) -> None:
    if permit.end_ts <= permit.start_ts:
        raise ValidationError({"end_ts": "It must end after it begins. Check the date."})
    if permit.end_ts - permit.start_ts > LONGEST_DAYS * 86400 + 3600:
        raise ValidationError({"end_ts": f"A permit can last for {LONGEST_DAYS} days at most."})


def _record(permit: Permit, actor: User, action: str, more: str = "") -> None:
    window = f"{times.briefly(permit.start_ts)} to {times.briefly(permit.end_ts)}"
    detail = f"{permit}, {permit.place}, {permit.get_method_display().lower()}, {window}{more}"
    audit(permit.project, actor, action, detail)
    publish(permit.project, "permit", id=permit.pk)
