"""A practice alarm that goes through every step of a real one's chain, and who answered it."""

import time
from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.db import transaction
from django_scopes import scopes_disabled

from apps.accounts.models import User
from apps.alerts import chains, kinds, people, services
from apps.alerts.models import Alert, Delivery
from apps.projects.models import WHOLE_SITE, Area, Project
from apps.projects.services import audit
from apps.projects.tenancy import inside

STEP_S = 20
LASTS_S = 600


@dataclass(frozen=True)
class Answer:
    """A line of the report."""

    name: str
    deliveries: list[Delivery]  # the last attempt by each way
    after_s: float | None  # from the first message to them, or else from the start
    how: str


@transaction.atomic
def start(project: Project, actor: User, kind: str = "digging", area: Area | None = None) -> Alert:
    if Alert.objects.filter(kind=kinds.DRILL, state__in=Alert.UNCLOSED).exists():
        raise ValidationError("A drill is under way. Resolve it first.")
    now, label = time.time(), kinds.KINDS[kind].label
    alert = services.raise_alert(
        project,
        kind=kinds.DRILL,
        source=kinds.DRILL,
        is_alarm=True,
        title=f"Drill, not a real alarm: {label.lower()}",
        summary=f"{actor} is testing who an alarm reaches. Acknowledge it as you would a real one.",
        place=area.name if area else WHOLE_SITE,
        area=area,
        start_ts=now,
        end_ts=now,
    )
    services.change(alert, chain=chains.of(project, kind, alert.area_id, now) | {"wait_s": STEP_S})
    audit(project, actor, "started a drill", f"{label}, {alert.place}")
    return alert


def report(drill: Alert) -> list[Answer]:
    """Everybody on its chain, whether or not there was a way to them, and anybody who answered."""
    targets = [target for step in (drill.chain or {}).get("steps", []) for target in step]
    deliveries = list(drill.deliveries.filter(is_last=True).reverse())
    entries = list(drill.history.filter(user__isnull=False))
    answers = []
    for person in people.of_project():
        its = [each for each in deliveries if each.user_id == person.user.pk]
        said = next((entry for entry in entries if entry.user_id == person.user.pk), None)
        if said or person.is_among(targets):
            asked = [each.queued_ts for each in its if said and each.queued_ts < said.at_ts]
            after_s = said.at_ts - min(asked, default=drill.start_ts) if said else None
            answers.append(Answer(str(person.user), its, after_s, said.what if said else ""))
    return answers


def end_due() -> None:
    with scopes_disabled():
        drills = Alert.objects.filter(kind=kinds.DRILL, state__in=Alert.UNCLOSED)
        over = list(drills.filter(start_ts__lt=time.time() - LASTS_S))
    for drill in over:
        with inside(drill.project):
            answered = [answer.after_s is not None for answer in report(drill)]
            services.withdraw(drill, f"{sum(answered)} of {len(answered)} people answered.")
