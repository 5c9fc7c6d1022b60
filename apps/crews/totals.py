"""Crews' time, as anybody in the project may see it: never that of fewer than three people.

Totals are only ever of whole slots and whole days, so that no two of them differ by one person.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import QuerySet

from apps.crews import privacy, slots
from apps.crews.models import SLOT_S, Slot, Strain
from apps.recordings.models import Span
from apps.web import times
from ml.motion.classes import NOT_WORN

Part = tuple[int, Mapping[str, float]]  # a wearer, and their seconds by activity


@dataclass(frozen=True)
class Total:
    people: int
    activities: dict[str, float]  # seconds, of all of them together
    not_worn_s: float

    @property
    def worn_s(self) -> float:
        return sum(self.activities.values())


@dataclass(frozen=True)
class Day:
    day: date
    crew: str
    total: Total | None  # None if there were too few people
    is_partial: bool = False  # some time is left out, for the same reason
    straining_s: float | None = None  # for each person, on average
    limit_s: float | None = None

    @property
    def is_over(self) -> bool | None:
        """Never False, since the time that was not observed may hold more."""
        return bool(self.limit_s and (self.straining_s or 0) > self.limit_s) or None

    @property
    def bounds(self) -> tuple[float, float]:
        return times.day_bounds(self.day)


def strain() -> Strain:
    return Strain.objects.first() or Strain()


def by_slot(start_ts: float, end_ts: float) -> Iterator[tuple[str, int, Total]]:
    """With its crew and its start."""
    for (crew, slot_ts), parts in _slots(start_ts, end_ts).items():
        if _is_crowd(parts):
            yield crew, slot_ts, _total(parts)


def by_day(first: date, last: date) -> list[Day]:
    """Slots with too few people count only if all of a day's together have enough."""
    sorted_out: dict[tuple[date, str], tuple[list[Part], list[Part]]] = defaultdict(
        lambda: ([], [])
    )
    edges = times.midnight_ts(first), times.day_bounds(last)[1]
    for (crew, slot_ts), parts in _slots(*edges).items():
        sorted_out[times.local(slot_ts).date(), crew][not _is_crowd(parts)].extend(parts)
    rule, days = strain(), []
    for (day, crew), (crowded, sparse) in sorted_out.items():
        is_whole = not sparse or _is_crowd(sparse)
        days.append(_day(day, crew, crowded + sparse * is_whole, not is_whole, rule))
    return sorted(days, key=lambda each: (-each.day.toordinal(), each.crew))


def of_one(found: QuerySet[Span], first: date, last: date) -> list[Day]:
    """For those who may see these spans."""
    rule, days = strain(), []
    for back in range((last - first).days + 1):
        start_ts, end_ts = map(int, times.day_bounds(day := last - timedelta(days=back)))
        if parts := [(0, its) for _, _, its in slots.counted(found, start_ts, end_ts)]:
            days.append(_day(day, "", parts, False, rule))
    return days


def _slots(start_ts: float, end_ts: float) -> dict[tuple[str, int], list[Part]]:
    """Only those that are over, or each person's next minute could be watched as it is added."""
    rows = Slot.objects.filter(
        start_ts__gt=start_ts - SLOT_S, start_ts__lt=min(end_ts, time.time() - SLOT_S)
    )
    found: dict[tuple[str, int], list[Part]] = defaultdict(list)
    for crew, slot_ts, wearer, seconds in rows.order_by("start_ts").values_list(
        "crew", "start_ts", "wearer", "seconds"
    ):
        found[crew, slot_ts].append((wearer, seconds))
    return found


def _worn(parts: Iterable[Part]) -> dict[int, float]:
    worn: dict[int, float] = defaultdict(float)
    for wearer, seconds in parts:
        worn[wearer] += sum(seconds.values()) - seconds.get(NOT_WORN, 0)
    return worn


def _is_crowd(parts: Iterable[Part]) -> bool:
    return privacy.people(_worn(parts)) >= privacy.LEAST_PEOPLE


def _total(parts: Sequence[Part]) -> Total:
    seconds = Counter[str]()
    for _, its in parts:
        seconds.update(its)
    not_worn_s = seconds.pop(NOT_WORN, 0)
    return Total(privacy.people(_worn(parts)), dict(sorted(seconds.items())), not_worn_s)


def _day(day: date, crew: str, parts: Sequence[Part], is_partial: bool, rule: Strain) -> Day:
    if not parts:
        return Day(day, crew, None, is_partial)
    total, limit_s = _total(parts), rule.limit_min and 60 * rule.limit_min
    straining_s = sum(total.activities.get(label, 0) for label in rule.activities)
    return Day(
        day, crew, total, is_partial, straining_s / total.people if total.people else None, limit_s
    )
