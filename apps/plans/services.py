"""Adding, changing and removing a task."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from apps.accounts.models import User
from apps.live.events import publish
from apps.plans.models import Task
from apps.projects.services import audit
from apps.recordings import senses
from apps.recordings.models import SOUND, STEPS

MOST_TASKS, LONGEST_DAYS = 5000, 366
TOO_MANY = f"A plan may have {MOST_TASKS:,} tasks."
SENSES = (SOUND, "excavation", STEPS)  # wearables are never told by area


def activities() -> dict[str, str]:
    """Those that a task can be tied to, each with its sense."""
    return {label: sense for sense in reversed(SENSES) for label in senses.labels(sense)}


def check_window(start_ts: float, end_ts: float) -> None:
    if end_ts <= start_ts:
        raise ValidationError({"end_ts": "It must end after it begins."})
    if end_ts - start_ts > LONGEST_DAYS * 86400 + 3600:
        raise ValidationError({"end_ts": f"A task may last {LONGEST_DAYS} days. Split it."})


@transaction.atomic
def save(task: Task, actor: User, **fields: Any) -> Task:
    if strange := set(fields.get("activities", ())) - {*activities(), *task.activities}:
        raise ValidationError({"activities": f"There is no activity {min(strange)}."})
    if not task.pk and Task.objects.count() >= MOST_TASKS:
        raise ValidationError(TOO_MANY)
    for name, value in fields.items():
        setattr(task, name, value)
    check_window(task.start_ts, task.end_ts)
    task.activities = sorted(set(task.activities))
    task.save()
    audit(task.project, actor, "saved a planned task", task.name)
    publish(task.project, "plan")
    return task


@transaction.atomic
def delete(task: Task, actor: User) -> None:
    audit(task.project, actor, "removed a planned task", task.name)
    publish(task.project, "plan")
    task.delete()
