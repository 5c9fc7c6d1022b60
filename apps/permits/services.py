"""Issuing, extending and revoking permits."""

import time
from collections.abc import Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from apps.accounts.models import User
from apps.alerts.models import Alert
from apps.live.events import publish
from apps.permits import reminders
from apps.permits.models import HEARD, Permit
from apps.projects.models import WHOLE_SITE, Project
from apps.projects.services import audit
from apps.recordings import senses
from apps.recordings.models import Recording
from apps.web import times

LONGEST_DAYS = 31


@transaction.atomic
def issue(project: Project, actor: User, zones: Sequence[Any] = (), **fields: Any) -> Permit:
    permit = Permit(project=project, entered_by=str(actor), **fields)
    if permit.is_to_dig and (permit.area or not zones):
        raise ValidationError({"zones": "A permit to dig names at least one zone, and no area."})
    if zones and not permit.is_to_dig:
        raise ValidationError({"zones": "Hot or noisy work is in an area, and names no zone."})
    names = ", ".join(dict.fromkeys(str(zone) for zone in zones))[:300]
    permit.place = names or str(permit.area or WHOLE_SITE)
    _check(permit)
    permit.save()
    permit.zones.set(zones)
    _record(permit, actor, "issued a permit")
    _excuse_uploads(permit)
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


def _excuse_uploads(permit: Permit) -> None:
    heard = Alert.objects.filter(kind__in=HEARD, state__in=Alert.UNCLOSED, is_alarm=False)
    meanwhile = heard.filter(start_ts__lt=permit.end_ts, end_ts__gt=permit.start_ts)
    keys = {
        each.source.removeprefix("recording:") for each in meanwhile if permit.allows(each.kind)
    }
    for recording in Recording.objects.filter(pk__in=keys):
        senses.review(recording)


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
