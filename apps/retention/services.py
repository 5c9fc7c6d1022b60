"""Deletes what a manager's rule has outlived, and nothing that is still evidence."""

import logging
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from django.db import transaction
from django.db.models import CharField, F, Q, QuerySet, Value
from django.db.models.functions import Cast, Concat
from django_scopes import scopes_disabled

from apps.accounts.models import User
from apps.alerts.models import Alert
from apps.crews import services as crews
from apps.crews.models import Wearing
from apps.files.discarding import discard
from apps.inspections.models import Held, Use
from apps.jobs.models import Job
from apps.projects.models import Project
from apps.projects.services import audit
from apps.projects.tenancy import inside
from apps.recordings import services as recordings
from apps.recordings.models import MOTION, SOUND, Piece, Recording, personal
from apps.retention.models import Rule
from apps.toolmaps import hazards

_ACTOR = "The retention rule"
_AT_ONCE = 500

logger = logging.getLogger(__name__)


def rule_of(project: Project) -> Rule:
    return Rule.objects.first() or Rule(project=project)


@transaction.atomic
def set_rule(project: Project, actor: User, **days: int | None) -> Rule:
    rule = rule_of(project)
    if any(getattr(rule, name) != new for name, new in days.items()):
        vars(rule).update(days, changed_ts=time.time())
        rule.save()
        kept = {name.removesuffix("_days"): getattr(rule, name) for name in Rule.DAYS}
        said = (f"{what}: {f'{n} days' if n else 'for ever'}" for what, n in kept.items())
        audit(project, actor, "set the retention rule", "; ".join(said))
    return rule


@personal()
def due(rule: Rule, at_ts: float) -> dict[str, QuerySet[Any]]:
    """For each of the rule's fields that is set: what has outlived it by then."""
    kinds = {
        "recordings_days": lambda ts: _outlived(ts).exclude(sense=MOTION),
        "sound_days": lambda ts: _outlived(ts).filter(sense=SOUND, is_emptied=False),
        "wearables_days": lambda ts: _outlived(ts).filter(sense=MOTION),
        "alerts_days": _closed,
    }
    days = {name: getattr(rule, name) for name in kinds}
    return {name: kinds[name](at_ts - n * 86400) for name, n in days.items() if n}


def sweep() -> None:
    with scopes_disabled():
        rules = list(Rule.objects.select_related("project__organisation"))
    for rule in rules:
        with inside(rule.project), personal():
            for name, rows in due(rule, time.time()).items():
                for pk in rows.values_list("pk", flat=True)[:_AT_ONCE]:
                    try:
                        _end_if_still_due(rule.project, name, pk)
                    except Exception:  # which must not hold up the rest
                        logger.exception("Retention failed on %s, row %s", name, pk)


@transaction.atomic
def _end_if_still_due(project: Project, name: str, pk: int) -> None:
    rule = rule_of(project)
    rows = due(rule, time.time()).get(name) if rule.starts_ts <= time.time() else None
    if rows is not None and (row := rows.filter(pk=pk).first()):
        _ENDS[name](row)


def _outlived(ts: float) -> QuerySet[Recording]:
    """Counted from its end or, if that is later, from its upload."""
    has_ended = Q(start_ts=None) | Q(start_ts__lt=ts - F("duration_s"))
    rows = Recording.objects.filter(has_ended, created_at__lt=datetime.fromtimestamp(ts, UTC))
    rows = rows.alias(subject=Concat(Value("recording:"), Cast("pk", CharField())))
    return (
        rows.exclude(subject__in=Alert.objects.filter(state__in=Alert.UNCLOSED).values("source"))
        .exclude(pk__in=Held.objects.values("footage"))
        .exclude(pk__in=Use.objects.values("footage"))
        .exclude(pk__in=hazards.uncleared().values("scan"))
        .exclude(job__state__in=Job.UNFINISHED)
    )


def _closed(ts: float) -> QuerySet[Alert]:
    """Those of an inspection are part of its record."""
    rows = Alert.objects.filter(closed_at__lt=datetime.fromtimestamp(ts, UTC))
    return rows.exclude(state__in=Alert.UNCLOSED).exclude(source__startswith="inspection:")


def _empty(recording: Recording) -> None:
    discard(
        *(each for each in recording.folder.files() if "/" not in each.within(recording.folder))
    )
    Piece.objects.filter(recording=recording).delete()
    Alert.objects.filter(source=recording.source).update(sound="")
    recordings.note(recording, is_emptied=True, size=0)
    audit(recording.project, _ACTOR, "deleted a recording's sound", recording.title)


def _forget(alert: Alert) -> None:
    audit(alert.project, _ACTOR, "deleted an alert", f"{alert.title}, {alert.place}")
    discard(alert.folder)
    alert.delete()


_ENDS: dict[str, Callable[[Any], None]] = {
    "recordings_days": lambda row: recordings.delete(row, _ACTOR),
    "sound_days": _empty,
    "wearables_days": lambda row: crews.delete_file(Wearing.objects.get(recording=row), _ACTOR),
    "alerts_days": _forget,
}
