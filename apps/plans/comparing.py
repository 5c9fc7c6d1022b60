"""Each task against what was observed. Nothing is said of time that was not."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from django.db import models
from django.db.models import Max, Min, QuerySet

from apps.plans.models import Task
from apps.plans.observed import Observed, union
from apps.projects.models import WHOLE_SITE, Area, Project
from apps.web.times import day_bounds, in_words, local
from ml import spans
from ml.spans import Interval

LEAST_S = 10  # of work, in all: less may be a wrong finding
_GRACE_SHARE, _GRACE_S = 0.2, (30, 4 * 3600)  # of a task's working time, and its bounds
_RUNS_ON_S = 7 * 86400  # work is looked for this long after a task's end
_ENOUGH = 0.5  # of some time must have been observed for it to be judged
_BACKDROP = ("engine", "reversing_beeper")  # which no plan is expected to hold


class State(models.TextChoices):
    UNTIED = "untied", "No activity tied"
    TO_COME = "to_come", "To come"
    UNOBSERVED = "unobserved", "Not observed"
    ABSENT = "absent", "No work found"
    LATE = "late", "Started late"
    OVER = "over", "Ran over"
    LATE_AND_OVER = "late_and_over", "Started late and ran over"
    UNDER_WAY = "under_way", "Under way"
    PARTLY_OBSERVED = "partly_observed", "Partly observed"
    AS_PLANNED = "as_planned", "As planned"


_SLIPS = (State.ABSENT, State.LATE, State.OVER, State.LATE_AND_OVER)


@dataclass(frozen=True)
class Progress:
    task: Task
    state: State
    due_s: float = 0  # its working time so far
    observed_s: float = 0  # of that
    work_s: float = 0
    late_s: float = 0  # of working time
    over_s: float = 0

    @property
    def has_slipped(self) -> bool:
        return self.state in _SLIPS

    @property
    def says(self) -> str:
        if not self.due_s:
            return ""
        parts = {
            f"Began {in_words(self.late_s)} of working time late.": self.late_s,
            f"Went on {in_words(self.over_s)} past its end.": self.over_s,
            f"{in_words(self.work_s)} of its work was found.": self.work_s,
            f"{self.observed_s / self.due_s:.0%} of its time was observed.": True,
        }
        return " ".join(words for words, is_so in parts.items() if is_so)

    @property
    def chart_url(self) -> str:
        task, margin_s = self.task, (self.task.end_ts - self.task.start_ts) / 20
        return task.project.chart_url(
            task.start_ts - margin_s, task.end_ts + self.over_s + margin_s, task.area_id
        )


@dataclass(frozen=True)
class Unplanned:
    area: int | None
    place: str
    label: str
    parts: list[Interval]

    @property
    def work_s(self) -> float:
        return spans.length(self.parts)


def during(start_ts: float, end_ts: float) -> QuerySet[Task]:
    rows = Task.objects.filter(start_ts__lt=end_ts, end_ts__gt=start_ts)
    return rows.select_related("area", "project__organisation")


def judged(project: Project, tasks: Iterable[Task], at_ts: float | None = None) -> list[Progress]:
    """As things stood at that moment, or now."""
    tasks, now = list(tasks), min(at_ts or time.time(), time.time())
    if not (begun := {task for task in tasks if task.activities and task.start_ts < now}):
        return [_waiting(task) for task in tasks]
    first_ts = min(task.start_ts for task in begun)
    last_ts = min(max(task.end_ts for task in begun) + _RUNS_ON_S, now)
    observed, every = Observed(project, first_ts, last_ts), list(during(first_ts, last_ts))
    return [_judged(x, observed, every, now) if x in begun else _waiting(x) for x in tasks]


def unplanned(project: Project, start_ts: float, end_ts: float) -> Iterator[Unplanned]:
    """Work that no task has at that time and place, between the plan's first day and its last."""
    whole = Task.objects.exclude(activities=[]).aggregate(a=Min("start_ts"), b=Max("end_ts"))
    if not whole["a"]:
        return
    start_ts = max(start_ts, day_bounds(local(whole["a"]).date())[0])
    end_ts = min(end_ts, day_bounds(local(whole["b"] - 1).date())[1])
    if start_ts >= end_ts:
        return
    tasks, names = list(during(start_ts, end_ts)), dict(Area.objects.values_list("pk", "name"))
    for (area, label), found in Observed(project, start_ts, end_ts).found.items():
        planned = [(x.start_ts, x.end_ts) for x in tasks if _has(x, area, [label])]
        parts = spans.subtract(union(found.clip(start_ts, end_ts)), planned)
        if label not in _BACKDROP and spans.length(parts) >= LEAST_S:
            yield Unplanned(area, names.get(area or 0, WHOLE_SITE), label, parts)


def _waiting(task: Task) -> Progress:
    return Progress(task, State.TO_COME if task.activities else State.UNTIED)


def _has(task: Task, area: int | None, labels: Sequence[str]) -> bool:
    """What is heard in no area may be in any."""
    is_there = not (area and task.area_id) or area == task.area_id
    return is_there and not set(labels).isdisjoint(task.activities)


def _judged(task: Task, observed: Observed, every: Sequence[Task], now: float) -> Progress:
    whole = task.start_ts, min(task.end_ts + _RUNS_ON_S, now)
    closed = observed.project.out_of_hours(task.start_ts, task.end_ts + _RUNS_ON_S)
    if not spans.subtract([(task.start_ts, task.end_ts)], closed):  # it is planned out of hours
        closed = []

    def working(start_ts: float, end_ts: float) -> list[Interval]:
        return spans.subtract([(start_ts, end_ts)], closed)

    def is_observed(start_ts: float, end_ts: float) -> bool:
        its = working(start_ts, end_ts)
        return observed.seen_s(task.area_id, task.activities, its) >= _ENOUGH * spans.length(its)

    planned_s = spans.length(working(task.start_ts, task.end_ts))
    grace_s = min(max(_GRACE_SHARE * planned_s, _GRACE_S[0]), _GRACE_S[1])
    others = [
        (max(x.start_ts, task.end_ts), x.end_ts)
        for x in every
        if x.end_ts > task.end_ts and _has(x, task.area_id, task.activities)
    ]
    work, last_ts = [], task.end_ts
    for start_ts, end_ts in spans.subtract(
        observed.work(task.area_id, task.activities, whole), others
    ):
        if start_ts > last_ts + grace_s and spans.length(working(last_ts, start_ts)) > grace_s:
            break
        work.append((start_ts, end_ts))
        last_ts = max(last_ts, end_ts)

    due = working(task.start_ts, until_ts := min(task.end_ts, now))
    seen_s = observed.seen_s(task.area_id, task.activities, due)
    found = Progress(task, State.UNOBSERVED, spans.length(due), seen_s, spans.length(work))
    if found.work_s < LEAST_S:
        if now < task.end_ts and found.due_s <= grace_s:
            return replace(found, state=State.TO_COME)
        return replace(found, state=State.ABSENT) if is_observed(task.start_ts, until_ts) else found
    late_s = spans.length(working(task.start_ts, work[0][0]))
    is_start_known = late_s <= grace_s or is_observed(task.start_ts, work[0][0])
    is_late = late_s > grace_s and is_start_known
    is_over = spans.length(spans.intersect(work, [(task.end_ts, last_ts)])) >= LEAST_S
    if is_late or is_over:
        state = (
            State.LATE_AND_OVER if is_late and is_over else State.LATE if is_late else State.OVER
        )
        return replace(
            found, state=state, late_s=late_s * is_late, over_s=(last_ts - task.end_ts) * is_over
        )
    if now < task.end_ts:
        return replace(found, state=State.UNDER_WAY)
    after = (working(task.end_ts, task.end_ts + _RUNS_ON_S) or [(task.end_ts, now)])[0]
    is_end_known = is_observed(after[0], min(after[0] + grace_s, after[1]))
    is_whole = is_start_known and is_end_known and is_observed(task.start_ts, task.end_ts)
    return replace(found, state=State.AS_PLANNED if is_whole else State.PARTLY_OBSERVED)
