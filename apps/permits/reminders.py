"""Warns before a permit runs out."""

import time

from django.db import transaction
from django_scopes import scopes_disabled

from apps.alerts import services as alerts
from apps.alerts.models import Alert
from apps.live.events import publish
from apps.permits.models import Permit, in_force
from apps.projects.tenancy import inside
from apps.web import times

KIND = "permit_ending"
WARNS_S = 1800  # before its end, or half way through a shorter one


def sweep() -> None:
    now = time.time()
    with scopes_disabled():
        permits = Permit.objects.select_related("project__organisation")
        ending = list(permits.filter(in_force(), is_warned=False, end_ts__lte=now + WARNS_S))
        spent = Alert.objects.filter(kind=KIND, state__in=Alert.UNCLOSED, end_ts__lte=now)
        ended = list(permits.filter(pk__in=[each.subject.partition(":")[2] for each in spent]))
    for permit in ending:
        if now >= (permit.start_ts + permit.end_ts) / 2:
            with inside(permit.project):
                _warn(permit)
    for permit in ended:
        with inside(permit.project):
            withdraw(permit, "It has run out.")


@transaction.atomic
def withdraw(permit: Permit, why: str) -> None:
    for alert in Alert.objects.filter(subject=permit.subject, state__in=Alert.UNCLOSED):
        alerts.withdraw(alert, why)
        publish(permit.project, "permit", id=permit.pk)


@transaction.atomic
def _warn(permit: Permit) -> None:
    unwarned = Permit.objects.filter(
        in_force(), pk=permit.pk, end_ts=permit.end_ts, is_warned=False
    )
    if unwarned.update(is_warned=True):
        areas = {zone.camera.area_id for zone in permit.zones.all()} or {permit.area_id}
        alerts.raise_alert(
            permit.project,
            kind=KIND,
            source=permit.subject,
            subject=permit.subject,
            is_alarm=True,
            title=f"Permit {permit} runs out at {times.briefly(permit.end_ts)}",
            summary="Work that goes on after that raises the alarm. Extend it, or stop the work.",
            place=permit.place[:200],
            area_id=areas.pop() if len(areas) == 1 else None,
            start_ts=time.time(),
            end_ts=permit.end_ts,
            link=permit.project.url("permit", permit.pk),
        )
