"""From the tables of one recording to its sensors' streams."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path, PurePath

import numpy as np
import polars as pl

from ml import tables
from ml.errors import BadInputError
from ml.media.limits import MAX_DURATION_S, TOO_LONG
from ml.media.sensors import clocks, columns, sheets, streams
from ml.media.sensors.clocks import Clock
from ml.media.sensors.columns import Triple
from ml.media.sensors.sheets import NoTableError, Sheet
from ml.media.sensors.streams import Stream
from ml.media.sensors.vocabulary import ACC, GRAVITY, KINDS, LINEAR, Corrections

MAX_READINGS = 60_000_000  # of x, y and z, in all the tables of one recording
_COUNTS = "{} holds activity counts, not acceleration. Export the raw readings, at 20 Hz or more."
_SORTED_BY = r"sensor|device|position|location|placement|type"
_MOST_SENSORS = 20


@dataclass(frozen=True)
class Recorded:
    streams: list[Stream]  # from 0 s. The best accelerometer is first
    start: datetime | None = None  # without a zone, it is on the wall clock
    clock: str = ""  # where the times came from
    notes: Sequence[str] = ()

    @property
    def duration_s(self) -> float:
        return max(each.recorded[-1][1] for each in self.streams)


@dataclass
class _Room:
    readings: int = 0

    def take(self, rows: int, sensors: int) -> None:
        self.readings += rows * sensors
        if rows > sheets.MAX_ROWS:
            raise BadInputError(sheets.TOO_MANY_ROWS)
        if self.readings > MAX_READINGS:
            raise BadInputError(
                f"A recording may have {MAX_READINGS:,} readings, of all its sensors together. "
                "Split it and send the parts."
            )


def read_file(path: Path, position: str = "", unit: str = "") -> Recorded:
    with sheets.opened(path, path.name) as found:
        return read(found, Corrections(unit=unit), position)


def key(sheet: Sheet, among: Sequence[Sheet]) -> str:
    """What stays of a file's name from one day's export to the next."""
    return tables.name(re.sub(r"\d", "", PurePath(sheet.name).stem)) if len(among) > 1 else ""


def read(
    found: Sequence[Sheet], given: Corrections, position: str = "", usual: str = ""
) -> Recorded:
    """`position` is for a file that does not say, and `usual` if even its name does not."""
    parts, faults = list[tuple[Stream, Clock]](), []
    room = _Room()
    for sheet in found:
        its = (
            given
            if key(sheet, found) == given.file
            else Corrections(unit=given.unit * (not given.axes))
        )
        try:
            parts += _of_sheet(sheet, its, position or columns.position(sheet.name) or usual, room)
        except NoTableError as fault:
            faults.append(fault)
    if not parts:
        raise (faults or [NoTableError("It has no readings of a motion sensor.")])[0]
    start, placed = _aligned(parts)
    joined = [streams.scaled(each) for each in _joined(placed)]
    if max(each.times_s[-1] for each in joined) > MAX_DURATION_S:
        raise BadInputError(TOO_LONG)
    chosen, notes = _one_of_each(joined, given)
    clock = parts[0][1]
    timed = f"“{clock.column}”" + f", in {clock.unit.replace('u', 'µ')}" * bool(clock.unit)
    return Recorded(chosen, start, timed if clock.column else "the stated rate", notes)


def _of_sheet(
    sheet: Sheet, given: Corrections, position: str, room: _Room
) -> Iterator[tuple[Stream, Clock]]:
    if re.search(r"epoch period[^\n]*[1-9]", sheet.heading, re.IGNORECASE):
        raise NoTableError(_COUNTS.format(sheet.name))
    if lost := {*given.axes, given.time} - {"", *sheet.sample.columns}:
        raise BadInputError(f"{sheet.name} has no column {min(lost)}.")
    sheet, unit = (sheet, "") if sheet.has_names else _without_leading_rows(sheet)
    found = _triples(sheet, given)
    room.take(sheet.rows.select(pl.len()).collect(engine="streaming").item(), len(found))
    said = columns.position_in_heading(sheet.heading) or position
    for label, part in _by_sensor(sheet):
        clock = clocks.read(part, given)
        for triple in found:
            kind = columns.kind(label) or triple.kind
            if kind not in KINDS:
                continue
            times_s, values = _readings(part, triple, clock)
            is_given = kind == ACC and given.axes in ((), triple.columns)
            stream = Stream(
                kind,
                given.position or triple.position or columns.position(label) or said,
                times_s,
                values,
                (given.unit if is_given else "") or triple.unit or unit,
                ", ".join(triple.columns) + f" of {label}" * bool(label) + f" in {sheet.name}",
            )
            if stream.rate_hz <= 1 and (values >= 0).all() and not (values % 1).any():
                raise NoTableError(_COUNTS.format(sheet.name))
            yield stream, clock


def _without_leading_rows(sheet: Sheet) -> tuple[Sheet, str]:
    """Empatica's layout: the start across one row, the rate across the next, and then 1/64 g."""
    first = sheet.sample.head(2).select(map(sheet.number, sheet.sample.columns[:3])).rows()
    level = [row[0] for row in first if row[0] and len(set(row)) == 1]
    if len(level) < 2 or not level[0] > 1e9 > level[1] > 0:
        return sheet, ""
    heading = f"start {level[0]:.3f}\nrate {level[1]}"
    return replace(
        sheet, heading=heading, rows=sheet.rows.slice(2), sample=sheet.sample[2:]
    ), "1/64"


def _triples(sheet: Sheet, given: Corrections) -> list[Triple]:
    names = sheet.sample.columns
    if sheet.has_names:
        found = columns.triples(names, sheet.name)
    else:
        axes = tuple([name for name in names if name not in clocks.candidates(sheet)][:3])
        found = [Triple(axes, columns.kind_of_file(sheet.name))] * (len(axes) == 3)
    if given.axes:
        known = [each for each in found if {*each.columns} == {*given.axes}] or [Triple((), ACC)]
        return [
            replace(known[0], columns=given.axes, kind=ACC),
            *(each for each in found if each != known[0]),
        ]
    if not found and re.search(r"axis ?1|count", columns.plain(" ".join(names))):
        raise NoTableError(_COUNTS.format(sheet.name))
    if not found:
        raise NoTableError(f"{sheet.name} has no three columns for a sensor's x, y and z.")
    return found


def _by_sensor(sheet: Sheet) -> Iterator[tuple[str, Sheet]]:
    """Rows of several sensors may share a table, with a column that says whose each is.

    Its values take turns, or they name sensors. One that lists rooms or tasks does neither.
    """
    for name in sheet.sample.columns:
        if not re.search(_SORTED_BY, tables.name(name)):
            continue
        label = pl.col(name).cast(pl.String)
        some = label.filter(label != name).unique(maintain_order=True).head(_MOST_SENSORS + 1)
        labels = sheet.rows.select(some).collect().to_series().to_list()
        takes_turns = sheet.sample.select((label != label.shift()).mean()).item() or 0
        are_named = all(columns.kind(each) or columns.position(each) for each in labels)
        if 0 < len(labels) <= _MOST_SENSORS and (takes_turns > 0.2 or are_named):
            yield from (
                (each, replace(sheet, rows=sheet.rows.filter(label == each))) for each in labels
            )
            return
    yield "", sheet


def _readings(
    sheet: Sheet, triple: Triple, clock: Clock
) -> tuple[clocks.Seconds, streams.Readings]:
    """A row with a cell missing is left out. An empty row takes no time."""
    is_odd = pl.any_horizontal(
        sheet.number(name).is_null() & pl.col(name).cast(pl.String).str.contains(r"\d")
        for name in triple.columns
    )
    if len(odd := sheet.sample.filter(is_odd)) > 5 + len(sheet.sample) / 50:
        cells = ", ".join(str(cell)[:30] for cell in odd.select(triple.columns).row(0))
        raise BadInputError(f"{sheet.name} has readings that are not plain numbers: {cells}")
    table = sheet.numbers(triple.columns)
    if not clock.column:
        table = table.filter(pl.any_horizontal(pl.all().is_not_null()))
    times_s, values = streams.ordered(clock.times_s[: len(table)], table.to_numpy(writable=True))
    if len(times_s) < 2 or times_s[0] == times_s[-1]:
        raise NoTableError(f"{sheet.name} has too few readings in {triple.columns[0]}.")
    return times_s, values


def _aligned(parts: list[tuple[Stream, Clock]]) -> tuple[datetime | None, list[Stream]]:
    """Files that all know their moment keep their places. Otherwise their columns are one clock."""
    zeros = [clock.zero for _, clock in parts if clock.zero]
    is_known = len(zeros) == len(parts) and len({each.tzinfo is None for each in zeros}) == 1
    leads_s = (
        [(each - zeros[0]).total_seconds() for each in zeros] if is_known else [0] * len(parts)
    )
    first_s = min(
        stream.times_s[0] + lead for (stream, _), lead in zip(parts, leads_s, strict=True)
    )
    placed = [
        replace(stream, times_s=stream.times_s + (lead - first_s))
        for (stream, _), lead in zip(parts, leads_s, strict=True)
    ]
    return zeros[0] + timedelta(seconds=first_s) if is_known else None, placed


def _joined(found: list[Stream]) -> Iterator[Stream]:
    """Files with the same columns that follow each other are parts of one stream."""
    alike = defaultdict(list)
    for each in found:
        alike[each.kind, each.position, each.unit, re.sub(r"\d", "", each.source)].append(each)
    for parts in alike.values():
        parts.sort(key=lambda each: each.times_s[0])
        if len(parts) == 1 or any(a.times_s[-1] > b.times_s[0] + 1 for a, b in pairwise(parts)):
            yield from parts
            continue
        whole = (
            np.concatenate([getattr(each, name) for each in parts])
            for name in ("times_s", "values")
        )
        times_s, values = streams.ordered(*whole)
        source = f"{parts[0].source}, and {len(parts) - 1} more"
        yield replace(parts[0], times_s=times_s, values=values, source=source)


def _one_of_each(found: list[Stream], given: Corrections) -> tuple[list[Stream], list[str]]:
    def rank(stream: Stream) -> tuple[bool, ...]:
        is_asked = bool(given.axes) and stream.source.startswith(", ".join(given.axes))
        return (
            stream.kind != ACC,
            not is_asked,
            bool(stream.fault),
            "uncal" in stream.source.lower(),
        )

    best: dict[tuple[str, str], Stream] = {}
    for each in sorted(found, key=rank):
        best.setdefault((each.kind, each.position), each)
    for (kind, position), each in list(best.items()):
        gravity = best.get((GRAVITY, position))
        if kind == LINEAR and gravity and not gravity.fault and (ACC, position) not in best:
            best[ACC, position] = streams.with_gravity(each, gravity)
    notes = [
        f"Of {count} {KINDS[kind]}s, it uses {each.source}."
        for (kind, position), each in best.items()
        if (
            count := sum(
                its.position == position and (ACC if its.kind == LINEAR else its.kind) == kind
                for its in found
            )
        )
        > 1
    ]
    return sorted(best.values(), key=rank), notes
