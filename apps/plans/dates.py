"""A schedule's dates, in any spelling. One file has one order of day and month."""

import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta

from dateutil import parser
from django.core.exceptions import ValidationError

from apps.web import times

_EITHER = re.compile(r"(?<![\d:.])(\d\d?)([-/.] ?| )(\d\d?)\2(\d{4}|\d\d)(?![\d:])")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_SERIAL, _SERIAL_ZERO = re.compile(r"[3-7]\d{4}([.,]\d+)?"), datetime.fromisoformat("1899-12-30")
_DEFAULTS = [datetime.fromisoformat(x) for x in ("2000-01-01 00:00", "2004-03-03 01:00")]
_LONGEST = 60


def is_day_first(cells: Iterable[str]) -> bool | None:
    """The order that more of them fit. None if they do not settle it, and it matters."""
    either = {cell for cell in cells if _EITHER.search(cell)}
    days, months = ([_parsed(cell, way) for cell in either] for way in (True, False))
    if days == months:
        return True
    if days.count(None) == months.count(None):
        return None
    both = [(x.toordinal(), y.toordinal()) for x, y in zip(days, months, strict=True) if x and y]
    lengths = [max(its) - min(its) for its in zip(*both, strict=True)] or [0, 0]
    is_so = days.count(None) < months.count(None)
    chosen, other = lengths if is_so else lengths[::-1]
    # One mistyped date must not scatter all the others over the year.
    is_doubtful = abs(days.count(None) - months.count(None)) == 1 and chosen > max(3 * other, 45)
    return None if is_doubtful else is_so


def example(cells: Iterable[str]) -> tuple[str, date | None, date | None]:
    """A cell that can be read both ways, day first and then month first."""
    readings = ((cell, _parsed(cell, True), _parsed(cell, False)) for cell in cells)
    return next(each for each in readings if each[1] != each[2])


def moment_ts(cell: str, day_first: bool, is_end: bool) -> float:
    """An end with no time is the end of its day."""
    if not (found := _parsed(cell, day_first)):
        order = f", with the {'day' if day_first else 'month'} first" * bool(_EITHER.search(cell))
        raise ValidationError(
            f"“{cell[:_LONGEST]}” is not a date{order}." if cell else "A date is missing."
        )
    if not isinstance(found, datetime):
        times.checked_ts(datetime.combine(found, datetime.min.time()))
        return times.midnight_ts(found + timedelta(days=is_end))
    return times.checked_ts(found) if found.tzinfo else times.readings(found)[-is_end]


def _parsed(cell: str, day_first: bool) -> date | None:
    """A date, or a datetime if it has a time."""
    if _SERIAL.fullmatch(cell):  # as a spreadsheet counts days
        at = _SERIAL_ZERO + timedelta(minutes=round(float(cell.replace(",", ".")) * 1440))
        return at.date() if cell.isdecimal() else at
    text = re.sub(r"( A|\*)$", "", cell)  # Primavera marks dates that are actual, or fixed
    text = re.sub(r"(?i)(gmt|utc)(?=[-+])", "", text)  # whose sign dateutil would turn round
    with suppress(ValueError, ArithmeticError, Warning), warnings.catch_warnings(action="error"):
        if found := _EITHER.search(text):
            day, month, year = map(int, found.group(1, 3, 4))
            day, month = (day, month) if day_first else (month, day)
            text = text.replace(found[0], str(date(year + 2000 * (year < 100), month, day)))
        one, other = (parser.parse(text[:_LONGEST], default=default) for default in _DEFAULTS)
        weekday = text[:3].lower()
        if one.date() == other.date() and (
            weekday not in _WEEKDAYS or _WEEKDAYS[one.weekday()] == weekday
        ):
            one.utcoffset()  # only this shows that a zone is out of range
            return one if one.hour == other.hour else one.date()
    return None
