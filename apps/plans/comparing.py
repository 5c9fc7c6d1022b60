"""Each task against what was observed. Nothing is said of time that was not."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from django.db import models
from django.db.models import Max, Min, QuerySet

from apps.plans.models import Task
from apps.plans.observed import Observed, joined, length_s, listed, within
from apps.projects.models import WHOLE_SITE, may_meet
from apps.web.times import day_bounds, in_words, local
from ml import spans
from ml.spans import Interval

LEAST_S = 10  # of work, in all: less may be a wrong finding
_GRACE_SHARE, _GRACE_S = 0.2, (30, 4 * 3600)  # of a task's working time, and its bounds
_RUNS_ON_S = 7 * 86400  # work is looked for this long after a task's end
MOST_JUDGED, _STRETCHES = 1000, 150
_A_SHIFT_S = 20 * 3600  # a shorter task is taken at its word, in working hours or not
_ENOUGH = 0.8  # of some time must have been observed for it to be judged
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
    until_ts: float = 0  # its end, or that of its overrun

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
            "Its start, or the time after its end, was not.": self.state == State.PARTLY_OBSERVED
            and self.observed_s >= _ENOUGH * self.due_s,
        }
        return " ".join(words for words, is_so in parts.items() if is_so)

    @property
    def chart_url(self) -> str:
        task, margin_s = self.task, (self.task.end_ts - self.task.start_ts) / 20
        return task.project.chart_url(
            task.start_ts - margin_s, max(task.end_ts, self.until_ts) + margin_s, task.area_id
        )


@dataclass(frozen=True)
class Unplanned:
    area: int | None
    place: str
    label: str
    work_s: float
    stretches: list[Interval]  # those that a chart could not tell apart are joined


def during(start_ts: float, end_ts: float) -> QuerySet[Task]:
    return Task.objects.filter(start_ts__lt=end_ts, end_ts__gt=start_ts)


def untied(observed: Observed) -> QuerySet[Task]:
    return during(observed.start_ts, observed.end_ts).filter(activities=[])


def judged(observed: Observed, tasks: Iterable[Task]) -> list[Progress]:
    tasks, now = list(tasks), time.time()
    for task in tasks:
        task.project = observed.project  # or each would fetch its own
    if not (begun := {task for task in tasks if task.activities and task.start_ts < now}):
        return [_waiting(task) for task in tasks]
    first_ts = min(task.start_ts for task in begun)
    last_ts = min(max(task.end_ts for task in begun) + _RUNS_ON_S, now)
    labels = {x for task in begun for x in task.activities}
    observed = replace(observed, start_ts=first_ts, end_ts=last_ts, only=labels)
    every = list(during(first_ts, last_ts))
    return [_Judge(x, observed).progress(every, now) if x in begun else _waiting(x) for x in tasks]


def planned(observed: Observed) -> tuple[list[Progress], int]:
    """Those that are planned then, or run over into it; and how many of the first were too many."""
    start_ts = observed.start_ts
    tied = (
        during(start_ts - _RUNS_ON_S, observed.end_ts).exclude(activities=[]).select_related("area")
    )
    due, ended = tied.filter(end_ts__gt=start_ts), tied.filter(end_ts__lte=start_ts)
    some = list(due[:MOST_JUDGED])
    left_out = due.count() - MOST_JUDGED if len(some) == MOST_JUDGED else 0
    some += ended.order_by("-end_ts")[:MOST_JUDGED]
    found = [x for x in judged(observed, some) if max(x.task.end_ts, x.until_ts) > start_ts]
    return sorted(found, key=lambda each: each.task.start_ts), left_out


def unplanned(observed: Observed) -> Iterator[Unplanned]:
    """Work that no task has at that time and place, between the plan's first day and its last."""
    whole = Task.objects.exclude(activities=[]).aggregate(a=Min("start_ts"), b=Max("end_ts"))
    if not whole["a"]:
        return
    start_ts = max(observed.start_ts, day_bounds(local(whole["a"]).date())[0])
    end_ts = min(observed.end_ts, day_bounds(local(whole["b"] - 1).date())[1])
    if start_ts >= end_ts:
        return
    tasks = list(during(start_ts, end_ts))
    for (area, label), found in observed.found.items():
        taken = [(x.start_ts, x.end_ts) for x in tasks if _has(x, area, [label])]
        free = [] if label in _BACKDROP else spans.subtract([(start_ts, end_ts)], taken)
        parts = joined(within([found], free))
        if (work_s := float((parts[1] - parts[0]).sum())) >= LEAST_S:
            stretches = spans.intersect(
                free, listed(joined(parts, (end_ts - start_ts) / _STRETCHES))
            )
            yield Unplanned(
                area, observed.site.areas.get(area or 0, WHOLE_SITE), label, work_s, stretches
            )


def _waiting(task: Task) -> Progress:
    return Progress(task, State.TO_COME if task.activities else State.UNTIED)


def _has(task: Task, area: int | None, labels: Sequence[str]) -> bool:
    return may_meet(area, task.area_id) and not set(labels).isdisjoint(task.activities)


class _Judge:
    def __init__(self, task: Task, observed: Observed) -> None:
        self.task, self.observed, window = task, observed, (task.start_ts, task.end_ts)
        self.closed = observed.project.out_of_hours(task.start_ts, task.end_ts + _RUNS_ON_S)
        if task.end_ts - task.start_ts < _A_SHIFT_S or not self.working(*window):
            self.closed = spans.subtract(self.closed, [window])
        share_s = _GRACE_SHARE * spans.length(self.working(*window))
        self.grace_s = min(max(share_s, _GRACE_S[0]), _GRACE_S[1])

    def working(self, start_ts: float, end_ts: float) -> list[Interval]:
        return spans.subtract([(start_ts, end_ts)], self.closed)

    def seen_s(self, time: list[Interval]) -> float:
        return self.observed.seen_s(self.task.area_id, self.task.activities, time)

    def is_observed(self, start_ts: float, end_ts: float) -> bool:
        return self.seen_s(its := self.working(start_ts, end_ts)) >= _ENOUGH * spans.length(its)

    def overrun(self, every: Sequence[Task], now: float) -> list[Interval]:
        """It goes on overnight, but work in the night is no part of it after a pause."""
        task, last_ts, parts = self.task, self.task.end_ts, []
        later = last_ts, min(last_ts + _RUNS_ON_S, now)
        after = self.observed.work(task.area_id, task.activities, later)
        others = (x for x in every if x.end_ts > last_ts and _has(x, task.area_id, task.activities))
        free = (
            spans.subtract([later], ((x.start_ts, x.end_ts) for x in others)) if after.size else []
        )
        for start_ts, end_ts in listed(joined(within([after], free))):
            if start_ts > last_ts + self.grace_s:
                if spans.length(self.working(last_ts, start_ts)) > self.grace_s:
                    break
                if not self.working(start_ts, end_ts):
                    continue
            parts.append((start_ts, last_ts := end_ts))
        return parts if spans.length(parts) >= LEAST_S else []

    def progress(self, every: Sequence[Task], now: float) -> Progress:
        task, until_ts = self.task, min(self.task.end_ts, now)
        work = self.observed.work(task.area_id, task.activities, (task.start_ts, until_ts))
        work_s = found_s if (found_s := length_s(work)) >= LEAST_S else 0
        is_seen, due = (
            self.is_observed(task.start_ts, until_ts),
            self.working(task.start_ts, until_ts),
        )
        over = self.overrun(every, now) if now > task.end_ts and (work_s or is_seen) else []
        found = Progress(
            task, State.UNOBSERVED, spans.length(due), self.seen_s(due), work_s + spans.length(over)
        )
        if not found.work_s:
            if not is_seen:
                return found
            is_early = now < task.end_ts and found.due_s <= self.grace_s
            return replace(found, state=State.TO_COME if is_early else State.ABSENT)
        first_ts = float(work[0].min()) if work_s else over[0][0]
        late_s = spans.length(self.working(task.start_ts, first_ts))
        is_start_known = late_s <= self.grace_s or self.is_observed(task.start_ts, first_ts)
        if late_s > self.grace_s and is_start_known:
            found = replace(found, state=State.LATE, late_s=late_s)
        if over:
            over_s = spans.length([*self.working(task.end_ts, over[-1][1]), *over])
            state = State.LATE_AND_OVER if found.late_s else State.OVER
            return replace(found, state=state, over_s=over_s, until_ts=over[-1][1])
        if found.late_s:
            return found
        if now < task.end_ts:
            return replace(found, state=State.UNDER_WAY)
        after = (self.working(task.end_ts, task.end_ts + _RUNS_ON_S) or [(task.end_ts, now)])[0]
        is_end_known = self.is_observed(after[0], min(after[0] + self.grace_s, after[1]))
        is_whole = is_start_known and is_end_known and is_seen
        return replace(found, state=State.AS_PLANNED if is_whole else State.PARTLY_OBSERVED)
