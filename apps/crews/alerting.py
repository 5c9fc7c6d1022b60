"""The alerts about a wearer: a fall, and a stream that stops during a shift."""

import time
from typing import Any, Literal

from django.db import transaction
from django_scopes import scopes_disabled

from apps.alerts import kinds
from apps.alerts import services as alerts
from apps.alerts.models import Alert
from apps.crews.models import Wearer
from apps.live.events import publish
from apps.projects.tenancy import inside
from apps.recordings.models import Recording
from apps.web import times

SILENT_AFTER_S = 120
CAUTION = "The fall alert was trained on staged falls, and is no certified lone-worker alarm."
_SAME_FALL_S, _LATE_S = 10, 60
_STARTED_S = time.monotonic()

State = Literal["watched", "falls not watched", "silent", "not streaming"]


def state(wearer: Wearer) -> State:
    if not (wearer.token_id and wearer.heard_ts):
        return "not streaming"
    if time.time() - wearer.heard_ts > SILENT_AFTER_S:
        return "silent"
    return "falls not watched" if wearer.unwatched else "watched"


def is_overdue(wearer: Wearer) -> bool:
    """It fell silent in this very shift. Otherwise it has only been taken off."""
    since_ts, now = (wearer.heard_ts or 0) + SILENT_AFTER_S, time.time()
    return 0 < now - since_ts < 86400 and not wearer.project.out_of_hours(since_ts, now)


def fall(wearer: Wearer, recording: Recording, at_ts: float) -> None:
    """From a stream it alarms however late it comes. From a file it is an item to review."""
    near = (at_ts - _SAME_FALL_S, at_ts + _SAME_FALL_S)
    known = Alert.objects.filter(kind=kinds.FALL, subject=wearer.source, start_ts__range=near)
    known = known.exclude(state=Alert.State.WITHDRAWN)
    if (known.filter(is_alarm=True) if recording.is_live else known).exists():
        return
    late_s = time.time() - at_ts
    late = f" It came {times.in_words(late_s)} late." * (recording.is_live and late_s > _LATE_S)
    _raise(
        wearer,
        kinds.FALL,
        at_ts,
        source=recording.source,
        is_alarm=recording.is_live,
        title="Possible fall",
        summary=f"A wearable felt an impact, then stillness.{late} {CAUTION}",
    )


def withdraw_falls(recording: Recording, but_ts: list[float]) -> None:
    """Those that a new analysis of a file does not find."""
    for alert in Alert.objects.filter(source=recording.source, state__in=Alert.UNCLOSED):
        if not any(abs(alert.start_ts - ts) <= _SAME_FALL_S for ts in but_ts):
            alerts.withdraw(alert, "A new analysis does not find it.")


def sweep(settles_s: float = SILENT_AFTER_S) -> None:
    """After the portal has been off, devices get the usual time to be heard again."""
    if time.monotonic() - _STARTED_S < settles_s:
        return
    with scopes_disabled():
        quiet = Wearer.objects.filter(is_missed=False, heard_ts__lt=time.time() - SILENT_AFTER_S)
        silent = list(quiet.select_related("project__organisation", "area"))
    for wearer in silent:
        with inside(wearer.project), transaction.atomic():
            if quiet.filter(pk=wearer.pk).update(is_missed=True):
                _missed(wearer)


def _missed(wearer: Wearer) -> None:
    assert wearer.heard_ts
    publish(wearer.project, "crews")
    if wearer.token_id and not wearer.project.is_closed(wearer.heard_ts + SILENT_AFTER_S):
        _raise(
            wearer,
            kinds.SILENT_WEARABLE,
            wearer.heard_ts,
            source=wearer.source,
            is_alarm=True,
            title="A wearable has stopped",
            summary="It stopped sending during working hours, so a fall would not be noticed.",
        )


def heard_again(wearer: Wearer) -> None:
    for alert in Alert.objects.filter(source=wearer.source, state__in=Alert.UNCLOSED):
        alerts.revise(alert, end_ts=time.time())
        alerts.withdraw(alert, "It is sending again.")
    publish(wearer.project, "crews")


def _raise(wearer: Wearer, kind: str, at_ts: float, **told: Any) -> None:
    alerts.raise_alert(
        wearer.project,
        kind=kind,
        subject=wearer.source,
        person=wearer.name,
        place=wearer.place,
        area_id=wearer.area_id,
        start_ts=at_ts,
        end_ts=at_ts,
        **told,
    )
