"""When each row of a table was read: from a column of times, or from a rate in its heading."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
from dateutil import parser
from numpy.typing import NDArray

from ml.errors import BadInputError
from ml.media.sensors.columns import plain
from ml.media.sensors.sheets import Sheet
from ml.media.sensors.vocabulary import PER_S, Corrections

Seconds = NDArray[np.float64]

_A_TIME = r"time|stamp|epoch|elapsed|date|clock|zeit|temps|tiempo|second|\b(t|ts|secs?|ms|millis)\b"
_UNITS = {
    "ns": r"\bns\b|nano",
    "us": r"\b[uμ]s\b|micro",
    "ms": r"\bms\b|milli",
    "s": r"\bs\b|\bsec",
}
_OF_DAY = r"(?:(\d{1,2}):)?(\d\d?):(\d\d?)(?:([.,:]\d+))?"
_ANOTHER_RATE = r"(filter|heart|baud|cut.?off|pass|frame|breath)\w*\W?(rate|frequency)?\W*[\d.,]+"
_A_DAY = r"\d+[-/.]\d+[-/.]\d+"
_EPOCH_S = (9.4e8, 4.2e9)  # the years 2000 to 2100
_RATES_HZ = (1.5, 1500)  # a thousandfold, so that only one unit fits
_DAY_S = 86400


@dataclass(frozen=True)
class Clock:
    column: str  # empty for a rate
    unit: str  # empty for text
    times_s: Seconds  # NaN in a row that has none
    zero: datetime | None  # the moment of 0 s. Without a zone, it is on the wall clock


def candidates(sheet: Sheet) -> list[str]:
    """The finest first: a spreadsheet rounds long numbers, and some columns hold only the date."""
    names = sheet.sample.columns
    if sheet.has_names:
        names = [name for name in names if re.search(_A_TIME, plain(name))]
    else:
        names = [name for name in names[:1] if _is_text(sheet, name) or _rises(sheet, name)]
    spread = {name: sheet.sample[name].n_unique() / len(sheet.sample) for name in names}
    return sorted(names, key=lambda name: -round(spread[name], 1))


def read(sheet: Sheet, given: Corrections) -> Clock:
    """Other columns of times may say when it began."""
    stated_hz, names = given.rate_hz or stated_rate(sheet.heading), candidates(sheet)
    for name in [] if given.rate_hz else [given.time] if given.time else names:
        clock = _of_column(sheet, sheet.rows, name, given.time_unit, stated_hz)
        if clock and _moves(clock):
            zero = _zero(sheet, names, clock)
            return Clock(name, clock.unit, clock.times_s, zero)
    if not stated_hz:
        raise BadInputError(f"{sheet.name} has no usable column of times, and states no rate.")
    count = sheet.rows.select(pl.len()).collect(engine="streaming").item()
    return Clock("", "", np.arange(count) / stated_hz, _stated_start(sheet.heading))


def stated_rate(heading: str) -> float | None:
    """Nothing if it gives several, and none is called the sampling rate."""
    number, text = r"(\d{1,4}(?:[.,]\d+)?)", re.sub(_ANOTHER_RATE, "", heading.lower())
    named = rf"(?:rate|frequency|\bfs\b)(?:\W*hz)?\W{{0,6}}{number}"
    for pattern in (rf"sampl\w*\W?{named}", named, rf"\b{number} ?hz"):
        if rates := {float(each.replace(",", ".")) for each in re.findall(pattern, text)} - {0}:
            return rates.pop() if len(rates) == 1 else None
    return None


def _of_column(
    sheet: Sheet, rows: pl.LazyFrame, name: str, unit: str, stated_hz: float | None
) -> Clock | None:
    kind = sheet.sample.schema[name]
    if isinstance(kind, pl.Datetime | pl.Duration | pl.Time):
        per_s = PER_S[getattr(kind, "time_unit", "ns")]
        zero = datetime(1970, 1, 1, tzinfo=UTC if getattr(kind, "time_zone", None) else None)
        times = _collected(rows, pl.col(name).to_physical() / per_s)
        return Clock(name, "", times, zero if isinstance(kind, pl.Datetime) else None)
    if _is_text(sheet, name):
        return _of_text(sheet, rows, name)
    raw = _collected(rows, sheet.number(name))
    raw[~np.isfinite(raw)] = np.nan
    if len(known := raw[~np.isnan(raw)]) < 2:
        return None
    middle, steps = float(np.median(known)), np.abs(np.diff(known[:5000]))
    step = float(steps[steps <= 20 * np.median(steps[steps > 0])].mean()) if steps.any() else 0
    if not (unit := unit or _unit(name, middle, step, stated_hz)):
        return None
    times = _unwrapped(raw, 2**32) / PER_S[unit]
    if _EPOCH_S[0] < middle / PER_S[unit] < _EPOCH_S[1]:
        times[raw == 0] = np.nan  # before its clock was set
        return Clock(name, unit, times, datetime.fromtimestamp(0, UTC))
    return Clock(name, unit, times, None)


def _unit(name: str, middle: float, step: float, stated_hz: float | None) -> str:
    """Nothing for steps of 1 with no unit, which may only count the rows."""
    for unit, per_s in PER_S.items():
        if _EPOCH_S[0] < middle / per_s < _EPOCH_S[1] and step < 60 * per_s:
            return unit
    if named := [unit for unit, words in _UNITS.items() if re.search(words, plain(name))]:
        return named[0]
    least, most = (stated_hz / 3, stated_hz * 3) if stated_hz else _RATES_HZ
    fits = [unit for unit, per_s in PER_S.items() if step * least <= per_s < step * most]
    return fits[0] if fits and step != 1 else ""


def _of_text(sheet: Sheet, rows: pl.LazyFrame, name: str) -> Clock:
    """Dates are few, so each is parsed once. The time of day is arithmetic."""
    seconds, runs = _minutes(sheet, rows, name)
    parts = pl.col("text").str.extract_groups(rf"^(.*?)[ T_]*{_OF_DAY}(.*)$").struct
    hour, minute, second = (parts[at].cast(pl.Float64) for at in (1, 2, 3))
    after = parts[5].str.to_lowercase()
    hour = (
        pl.when(after.str.contains("[ap]m"))
        .then(hour % 12 + 12 * after.str.contains("pm"))
        .otherwise(hour)
    )
    digits = parts[4].str.slice(1)  # after a colon they are whole milliseconds
    digits = pl.when(parts[4].str.starts_with(":")).then(digits.str.zfill(3)).otherwise(digits)
    fraction = ("0." + digits).cast(pl.Float64, strict=False).fill_null(0)
    of_day = 3600 * hour.fill_null(0) + 60 * minute + second + fraction
    table = (
        runs.lazy()
        .select(
            "row",
            day=(parts[0] + "|" + after.str.replace("[ap]m", "")).cast(pl.Categorical),
            of_day=(of_day - pl.col("seconds")).round(9),
        )
        .collect(engine="streaming")
    )
    days = table["day"].drop_nulls().unique(maintain_order=True).to_list()
    if len(days) > 50:
        raise BadInputError(f"The times in {sheet.name} lie on more than 50 dates.")
    zero, offsets = _days(days, sheet.heading)
    day_s = (
        table["day"]
        .cast(pl.String)
        .replace_strict(days, offsets, default=None, return_dtype=pl.Float64)
    )
    lengths = np.diff(table["row"].to_numpy(), append=len(seconds))
    times = (table["of_day"] + day_s).to_numpy().repeat(lengths)
    times += seconds
    return Clock(name, "", _unwrapped(_unwrapped(times, _DAY_S), 3600), zero)


def _minutes(sheet: Sheet, rows: pl.LazyFrame, name: str) -> tuple[Seconds, pl.DataFrame]:
    """Each row's seconds, if they stand where the last sampled cell has them. The rest of a cell
    is the same for a minute on end, so the slow pattern need read only the first of each run."""
    cell, last = pl.col(name), sheet.sample[name].drop_nulls()[-1]
    parts = {"before": cell, "after": pl.lit(""), "seconds": pl.lit(0.0)}
    if usual := re.search(r"(?<=:)\d\d\.\d+", last):
        before, digits = cell.str.head(usual.start()), cell.str.slice(usual.start(), len(usual[0]))
        is_usual = before.str.ends_with(":") & (digits.str.slice(2, 1) == ".")
        seconds = pl.when(is_usual).then(digits).cast(pl.Float64, strict=False)
        parts = {"before": before, "after": cell.str.slice(usual.end()), "seconds": seconds}
    rest, is_read = pl.col("before", "after"), pl.col("is_read")
    cut = rows.select(text=cell, **parts).with_columns(is_read=pl.col("seconds").is_between(0, 61))
    cut = cut.with_columns(
        seconds=pl.when(is_read).then("seconds").otherwise(0),
        is_same=pl.all_horizontal(rest == rest.shift(), is_read, is_read.shift()).fill_null(False),
    ).cache()
    firsts = cut.with_row_index("row").remove("is_same").select("row", "text", "seconds")
    every, runs = pl.collect_all([cut.select("seconds"), firsts], engine="streaming")
    return every.to_series().to_numpy(), runs


def _days(days: list[str], heading: str) -> tuple[datetime | None, list[float]]:
    """The first midnight, if its date is certain, and the seconds from that to each."""
    if all(counts := [re.match(r"(\d*)( days?,?)? *\|", day) for day in days]):
        return None, [_DAY_S * float(count[1] or 0) for count in counts if count]
    texts = [day.replace("|", " 00:00:00 ") for day in days]
    if not (readings := _readings(texts, heading)):
        raise BadInputError(f"The date {days[0].partition('|')[0]} cannot be read.")
    shortest = min(readings, key=lambda its: max(its) - min(its))
    is_certain = all(its == shortest or max(its) - min(its) > timedelta(3) for its in readings)
    return shortest[0] if is_certain else None, [
        (at - shortest[0]).total_seconds() for at in shortest
    ]


def _readings(texts: list[str], heading: str) -> list[list[datetime]]:
    """Month first and day first, unless the year leads or the heading says which."""
    said = re.search(r"date format\W*([dm])", heading.lower())
    ways = (
        [False] if re.match(r"\W*\d{4}", texts[0]) else [said[1] == "d"] if said else [False, True]
    )
    found = []
    for is_day_first in ways:
        with suppress(ValueError, OverflowError):
            plainly = (re.sub(r"(?i)(gmt|utc)(?=[-+])", "", text) for text in texts)
            its = [parser.parse(text, dayfirst=is_day_first) for text in plainly]
            for at in its:
                at.utcoffset()  # only this shows that a zone is out of range
            found.append(its)
    return [its for its in found if len({at.tzinfo is None for at in its}) == 1]


def _zero(sheet: Sheet, names: list[str], clock: Clock) -> datetime | None:
    """By whichever column says, and best by one with a zone."""
    zeros = [clock.zero] if clock.zero else []
    others = [name for name in names if name != clock.column or not clock.zero]
    for name in others if not (clock.zero and clock.zero.tzinfo) else ():
        other = _of_column(sheet, sheet.rows.head(len(sheet.sample)), name, "", None)
        if other and other.zero and _moves(other):
            leads_s = other.times_s - clock.times_s[: len(other.times_s)]
            if len(known_s := leads_s[~np.isnan(leads_s)]):
                zeros.append(other.zero + timedelta(seconds=float(np.median(known_s))))
    firsts = (
        str(cell)
        for cell in sheet.sample.select(list(dict.fromkeys([*names, clock.column]))).row(0)
    )
    if not clock.unit and (days := [cell for cell in firsts if re.fullmatch(_A_DAY, cell)]):
        zeros += [zero] if (zero := _days([f"{days[0]}|"], sheet.heading)[0]) else []
    return min(zeros, key=lambda zero: zero.tzinfo is None, default=None)


def _moves(clock: Clock) -> bool:
    return bool(
        np.fmax.reduce(clock.times_s, initial=-np.inf)
        > np.fmin.reduce(clock.times_s, initial=np.inf)
    )


def _stated_start(heading: str) -> datetime | None:
    if epoch := re.search(r"start\W*(\d{10}(\.\d+)?)\b", heading, re.IGNORECASE):
        return datetime.fromtimestamp(float(epoch[1]), UTC)
    starts = " ".join(re.findall(r"start ?(?:date|time)\W*([^\n]*)", heading, re.IGNORECASE))
    day, of_day = re.search(_A_DAY, starts), re.search(r"\d+:\d\d:\d\d", starts)
    readings = _readings([f"{day[0]} {of_day[0]}"], heading) if day and of_day else []
    return readings[0][0] if len({its[0] for its in readings}) == 1 else None


def _is_text(sheet: Sheet, name: str) -> bool:
    column = sheet.sample[name].drop_nulls()
    return column.dtype == pl.String and 2 * column.str.contains(_OF_DAY).sum() > len(column)


def _rises(sheet: Sheet, name: str) -> bool:
    steps = np.diff(_collected(sheet.sample.lazy(), sheet.number(name)))
    return sheet.sample.width > 3 and bool((steps > 0).mean() > 0.9)


def _collected(rows: pl.LazyFrame, column: pl.Expr) -> Seconds:
    return rows.select(column).collect(engine="streaming").to_series().to_numpy().astype(float)


def _unwrapped(times: Seconds, period: float) -> Seconds:
    """A counter overflows, and a time of day passes midnight."""
    if (times[1:] >= times[:-1]).all():
        return times
    known = np.flatnonzero(~np.isnan(times))
    is_wrap = np.abs(np.diff(times[known]) + period) < period / 100
    times[known[1:]] += period * np.cumsum(is_wrap)
    return times
