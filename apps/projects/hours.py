"""Working hours: weekly shifts in local time. One that ends by its start ends the next day."""

import re
from datetime import datetime, time, timedelta
from typing import Any, TypedDict
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError

from ml import spans
from ml.spans import Interval

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_CLOCK = re.compile(r"([01][0-9]|2[0-3]):[0-5][0-9]")


class Shift(TypedDict):
    day: str
    start: str
    end: str


def usual() -> list[Shift]:
    weekdays = [Shift(day=day, start="08:00", end="18:00") for day in DAYS[:5]]
    return [*weekdays, Shift(day="saturday", start="08:00", end="13:00")]


def validate(shifts: Any) -> None:
    def is_shift(shift: Any) -> bool:
        return (
            isinstance(shift, dict)
            and shift.keys() == {"day", "start", "end"}
            and shift["day"] in DAYS
            and all(_CLOCK.fullmatch(str(shift[edge])) for edge in ("start", "end"))
        )

    if not (isinstance(shifts, list) and all(map(is_shift, shifts))):
        raise ValidationError('Give shifts as {"day": "monday", "start": "08:00", "end": "18:00"}.')
    if len({shift["day"] for shift in shifts}) < len(shifts):
        raise ValidationError("A day can have one shift.")


def outside(shifts: list[Shift], zone: ZoneInfo, start_ts: float, end_ts: float) -> list[Interval]:
    """The parts of an interval that lie in no shift."""
    first, last = (datetime.fromtimestamp(ts, zone).date() for ts in (start_ts, end_ts))
    working = []
    for day in (first + timedelta(days=n) for n in range(-1, (last - first).days + 1)):
        for shift in (shift for shift in shifts if shift["day"] == DAYS[day.weekday()]):
            end_day = day + timedelta(days=shift["end"] <= shift["start"])
            start = datetime.combine(day, time.fromisoformat(shift["start"]), zone)
            end = datetime.combine(end_day, time.fromisoformat(shift["end"]), zone)
            working.append((start.timestamp(), end.timestamp()))
    return spans.subtract([(start_ts, end_ts)], working)
