"""What the courier on duty does beside its own work."""

import time
from collections.abc import Callable
from functools import wraps

from django.db import transaction
from django.template.defaultfilters import filesizeformat
from django_scopes import scopes_disabled

from apps.accounts.models import Member
from apps.alerts import kinds
from apps.alerts import services as alerts
from apps.alerts.models import Alert
from apps.files import discarding
from apps.jobs import processes
from apps.jobs.repeating import repeat
from apps.projects.models import WHOLE_SITE, Project
from apps.projects.tenancy import inside
from apps.retention import services as retention
from apps.uptime import awake, heartbeat

_AGAIN_AFTER_S = 86400


def start() -> None:
    for chore, every_s in (
        (awake.Lock().review, 3),
        (heartbeat.beat, heartbeat.EVERY_S),
        (discarding.sweep, 5),
        (warn_of_disk, 5),
        (retention.sweep, 300),
    ):
        repeat(_on_duty(chore), every_s)


def warn_of_disk() -> None:
    """In the projects of the operator's own organisations: the others could do nothing about it."""
    low = processes.alive().filter(is_disk_low=True).order_by("free_bytes").first()
    with scopes_disabled():
        theirs = Member.objects.filter(user__is_operator=True).values("organisation")
        projects = Project.objects.filter(organisation__in=theirs, is_demo=False)
        told = Alert.objects.filter(kind=kinds.DISK, state__in=Alert.UNCLOSED).values("project")
        due = projects.exclude(pk__in=told) if low else Project.objects.filter(pk__in=told)
    for project in due.select_related("organisation"):
        with inside(project), transaction.atomic():
            last = Alert.objects.filter(kind=kinds.DISK).first()
            if not low and last and last.is_unclosed:
                alerts.withdraw(last, "There is room again.")
            elif low and _is_news(last):
                _warn(project, low.free_bytes)


def _is_news(last: Alert | None) -> bool:
    is_over = not last or last.state == Alert.State.WITHDRAWN
    return is_over or bool(last and time.time() - last.start_ts > _AGAIN_AFTER_S)


def _warn(project: Project, free_bytes: int) -> None:
    alerts.raise_alert(
        project,
        kind=kinds.DISK,
        source="portal",
        is_alarm=True,
        title="The portal's disk is filling",
        summary=(
            f"{filesizeformat(free_bytes)} is left. When it runs short, uploads are refused and "
            "alerts go on. Free some room, or set a retention rule."
        ),
        place=WHOLE_SITE,
        start_ts=time.time(),
        end_ts=time.time(),
    )


def _on_duty(chore: Callable[[], object]) -> Callable[[], object]:
    return wraps(chore)(lambda: processes.is_eldest("courier") and chore())
