"""A schedule becomes the plan. It is previewed first, and all of it is taken or none."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date

from django.core.exceptions import ValidationError
from django.db import transaction

from apps.accounts.models import User
from apps.live.events import publish
from apps.plans import dates, schedules, services
from apps.plans.models import Task
from apps.plans.schedules import Row
from apps.projects import services as projects
from apps.projects.models import WHOLE_SITE, Area, Project
from ml import tables
from ml.errors import BadInputError
from ml.spans import Interval

# Other words for an activity, as each begins.
_WORDS = {
    "digging": "dig_|excavat|trench",
    "drilling": "drill|coring",
    "grinding": "grind",
    "jackhammer": "break_?(out|up)|breaking|demoli",
    "welding": "weld(s|ed|ing)?_",
}
_NOT_WORK = "_(survey|order|deliver|inspect|approv|design|fire_drill|permit)"
_FIELDS = ("name", "area", "activities", "start_ts", "end_ts")


@dataclass
class Preview:
    question: tuple[str, date | None, date | None] | None = None  # as `dates.example` gives it
    faults: list[str] = field(default_factory=list)
    tasks: list[Task] = field(default_factory=list)  # not saved, and nor are their new areas
    changed: list[Task] = field(default_factory=list)
    missing: list[Task] = field(default_factory=list)  # imported earlier, and not in this file
    new_areas: list[Area] = field(default_factory=list)
    strange: set[str] = field(default_factory=set)  # activities that no sense can observe

    @property
    def added(self) -> list[Task]:
        return [task for task in self.tasks if not task.pk]


def rows_in(content: bytes) -> list[Row]:
    try:
        return schedules.read(content)
    except BadInputError as error:
        raise ValidationError(str(error)) from error


def preview(project: Project, rows: Sequence[Row], day_first: bool | None = None) -> Preview:
    cells = [cell for row in rows for cell in (row.start, row.end)]
    if day_first is None and (day_first := dates.is_day_first(cells)) is None:
        return Preview(question=dates.example(cells))
    found, labels, timed = Preview(), services.activities(), []
    for row in (row for row in rows if any(row[2:]) and not _is_milestone(row)):  # or a heading
        try:
            timed.append((row, _checked(row, day_first)))
        except ValidationError as error:
            found.faults.append(f"{row.where}: {error.messages[0]}")
    areas: dict[str, Area | None] = {tables.name(each.name): each for each in Area.objects.all()}
    own, (earlier, found.missing) = dict(areas), _matched(timed)
    areas[tables.name(WHOLE_SITE)] = None
    for (row, window), task in zip(timed, earlier, strict=True):
        if not task:
            task = Task(project=project, key=_key(row), activities=_guessed(row.task, labels))
            task.area = _area_in(row.task, own) or _area_in(row.above, own)
        before = [getattr(task, name) for name in _FIELDS]
        task.name, (task.start_ts, task.end_ts) = row.task, window
        if place := tables.name(row.area):
            task.area = areas.setdefault(place, Area(project=project, name=row.area))
        if parts := {x.strip() for x in re.split("[,;/|+&]| and ", row.activities)} - {""}:
            task.activities = _mentioned(", ".join(parts), labels) or task.activities
            found.strange |= {each for each in parts if not _mentioned(each, labels)}
        found.tasks.append(task)
        if task.pk and before != [getattr(task, name) for name in _FIELDS]:
            found.changed.append(task)
    found.new_areas = [area for area in areas.values() if area and not area.pk]
    return found


@transaction.atomic
def take(
    project: Project,
    actor: User,
    rows: Sequence[Row],
    day_first: bool | None = None,
    removes: bool = False,
) -> dict[str, int]:
    """A task that is there already keeps its area and activities, unless the file gives them."""
    found = preview(project, rows, day_first)
    if found.question:
        raise ValidationError(
            {"day_first": f"“{found.question[0]}” may have its day or its month first. Say which."}
        )
    if found.faults:
        raise ValidationError(["Nothing was imported.", *found.faults])
    gone = [task.pk for task in found.missing if removes]
    counts = {"added": len(found.added), "changed": len(found.changed), "removed": len(gone)}
    if Task.objects.count() + counts["added"] - len(gone) > services.MOST_TASKS:
        raise ValidationError(services.TOO_MANY)
    for area in found.new_areas:
        projects.save_area(area, actor, area.name)
    Task.objects.filter(pk__in=gone).delete()
    Task.objects.bulk_create(found.added)
    for task in found.changed:
        task.save()
    projects.audit(project, actor, "imported a plan", in_words(counts))
    publish(project, "plan")
    return counts


def in_words(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {what}" for what, count in counts.items())


def _key(row: Row) -> str:
    return hashlib.sha256(f"{row.task}\n{row.area}\n{row.above}".casefold().encode()).hexdigest()


def _matched(timed: Sequence[tuple[Row, Interval]]) -> tuple[list[Task | None], list[Task]]:
    """Each row's earlier task, and those left over. Namesakes go by their starts, or in order."""
    known = defaultdict[str, list[Task]](list)
    for task in Task.objects.exclude(key="").select_related("area").order_by("pk"):
        known[task.key].append(task)

    def taken(row: Row, start_ts: float | None) -> Task | None:
        its = known[_key(row)]
        at = next((n for n, x in enumerate(its) if start_ts in (None, x.start_ts)), None)
        return None if at is None else its.pop(at)

    same = [taken(row, window[0]) for row, window in timed]
    found = [task or taken(row, None) for task, (row, _) in zip(same, timed, strict=True)]
    return found, [task for its in known.values() for task in its]


def _is_milestone(row: Row) -> bool:
    return row.start == row.end and ":" in row.start


def _guessed(name: str, labels: Collection[str]) -> list[str]:
    """A camera's `breaking` is left out, or the task would need a camera too."""
    is_paperwork = re.search(_NOT_WORK, f"_{tables.name(name)}_")
    return [] if is_paperwork else _mentioned(name, set(labels) - {"breaking"})


def _checked(row: Row, day_first: bool) -> tuple[float, float]:
    if not 0 < len(row.task) <= 200 or len(row.area) > 100 or "\0" in row.task + row.area:
        raise ValidationError("A task needs a name of up to 200 characters, and an area's has 100.")
    window = dates.moment_ts(row.start, day_first, False), dates.moment_ts(row.end, day_first, True)
    services.check_window(*window)
    return window


def _mentioned(text: str, labels: Collection[str]) -> list[str]:
    words = f"_{tables.name(text)}_"
    hints = {x for x, starts in _WORDS.items() if re.search(f"_({starts})", words)}
    return sorted(label for label in labels if f"_{label}_" in words or label in hints)


def _area_in(text: str, areas: dict[str, Area | None]) -> Area | None:
    words = f"_{tables.name(text)}_"
    return areas.get(max((name for name in areas if f"_{name}_" in words), key=len, default=" "))
