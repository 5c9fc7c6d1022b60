"""Moments are stored as Unix seconds, and shown in the active time zone: the project's."""

from datetime import date, datetime, time, timedelta, tzinfo

from django.core.exceptions import ValidationError
from django.utils import timezone

from ml.spans import in_words as in_words


def checked_ts(moment: datetime, earliest_year: int = 2000) -> float:
    if not earliest_year <= moment.year < 2200:
        raise ValidationError(f"The year {moment.year} cannot be right.")
    return moment.timestamp()


def local(ts: float, zone: tzinfo | None = None) -> datetime:
    return datetime.fromtimestamp(ts, zone or timezone.get_current_timezone())


def iso(ts: float, zone: tzinfo | None = None) -> str:
    return local(round(ts, 3), zone).isoformat(timespec="milliseconds")


def briefly(ts: float) -> str:
    return f"{local(ts):%a %-d %b %H:%M %Z}"


def midnight_ts(day: date) -> float:
    return datetime.combine(day, time(), timezone.get_current_timezone()).timestamp()


def day_bounds(day: date) -> tuple[float, float]:
    return midnight_ts(day), midnight_ts(day + timedelta(days=1))


def days_between(start_ts: float, end_ts: float) -> list[date]:
    """The local days that the interval touches."""
    first, last = local(start_ts).date(), local(max(start_ts, end_ts - 0.001)).date()
    return [first + timedelta(days=n) for n in range((last - first).days + 1)]


def readings(clock: datetime) -> list[float]:
    """The moments at which local clocks showed this: two on the night that they go back."""
    zone = timezone.get_current_timezone()
    moments = {checked_ts(clock.replace(tzinfo=zone, fold=fold)) for fold in (0, 1)}
    if not (shown := sorted(ts for ts in moments if local(ts).replace(tzinfo=None) == clock)):
        raise ValidationError("There was no such time: the clocks went forward that night.")
    return shown
