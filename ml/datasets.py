"""Data sets of the time senses: a folder of recordings with a `labels.csv`."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import Protocol

from ml import tables
from ml.errors import BadInputError
from ml.spans import Span

BACKGROUND = "background"
_REQUIRED = ("file", "label", "group")
_TIMES = ("start_s", "end_s")
SLACK_S = 1
MAX_CLASSES, MAX_LABELS = 1000, 10_000  # of a data set, and of one recording

Measure = Callable[[Path], float]


class TooLongError(BadInputError):
    """Of a whole data set, so no line is at fault."""


@contextmanager
def blaming(file: str) -> Iterator[None]:
    """Puts a file's name before a fault that is its own."""
    try:
        yield
    except TooLongError:
        raise
    except BadInputError as error:
        raise BadInputError(f"{file}: {error}") from error


@dataclass
class Allowance:
    """A training holds all its recordings in memory, so their length is added up as they come."""

    hours: int
    used_s: float = 0

    def take(self, duration_s: float) -> None:
        self.used_s += duration_s
        if self.used_s > self.hours * 3600:
            raise TooLongError(f"The recordings last more than {self.hours} hours in all.")

    def reader[Read: _Lasting](self, read: Callable[[Path], Read]) -> Callable[[Path], Read]:
        """Which reads and counts each file once."""

        def counted(path: Path) -> Read:
            self.take((found := read(path)).duration_s)
            return found

        return cache(counted)


class _Lasting(Protocol):
    @property
    def duration_s(self) -> float: ...


@dataclass(frozen=True)
class Example:
    """One file and all that is known about it."""

    path: Path
    group: str
    session: str
    weak: frozenset[str]  # labels that hold somewhere in the file; may include BACKGROUND
    spans: tuple[Span, ...]  # timed labels; time outside them is unlabelled
    checked: frozenset[str] | None  # the classes that were looked for; None means all

    @property
    def labels(self) -> frozenset[str]:
        """The classes heard anywhere in it."""
        return (self.weak | {span.label for span in self.spans}) - {BACKGROUND}

    def knows(self, label: str) -> bool:
        """Whether somebody looked for this class."""
        return self.checked is None or label in self.checked or label in self.labels


def load(
    folders: Sequence[Path], duration_of: Measure = lambda _: math.inf, is_enclosed: bool = False
) -> list[Example]:
    """Read the data sets, or list their faults by line. `duration_of` reads one of their files.

    One that `is_enclosed` came from somebody else, and may name no file outside its folder.
    """
    examples = [
        example for folder in folders for example in _load(folder, duration_of, is_enclosed)
    ]
    sessions: dict[str, str] = {}
    for example in examples:
        if sessions.setdefault(example.group, example.session) != example.session:
            raise BadInputError(f"The group {example.group} is in more than one session.")
    return examples


def _load(folder: Path, duration_of: Measure, is_enclosed: bool) -> list[Example]:
    lengths_s: dict[Path, float] = {}
    table = folder / "labels.csv"
    rows: dict[Path, list[dict[str, str]]] = defaultdict(list)
    spans: dict[Path, list[Span]] = defaultdict(list)
    faults, spellings = tables.Faults(), tables.Spellings()
    if not table.is_file():
        raise BadInputError(f"{folder} has no labels.csv.")
    classes: set[str] = set()
    for line, row in tables.rows(table, _REQUIRED, _TIMES):
        try:
            if missing := [name for name in _REQUIRED if not tables.name(row.get(name, ""))]:
                raise BadInputError(f"{missing[0]} is empty")
            row |= {key: spellings.first(row[key]) for key in ("group", "session") if key in row}
            named = PureWindowsPath(row["file"])
            if is_enclosed and (named.anchor or ".." in named.parts or not named.parts):
                raise BadInputError(f"{row['file']} lies outside the data set")
            path = _file(folder, row["file"])
            if rows[path] and rows[path][0]["group"] != row["group"]:
                raise BadInputError(f"{row['file']} is in two groups")
            if path not in lengths_s:
                lengths_s[path] = math.inf  # so that a file that cannot be read is named once
                with blaming(f"{path.name} cannot be used"):
                    lengths_s[path] = duration_of(path)
            if _is_timed(row):
                spans[path].append(span := _span(row))
                if span.end_s > lengths_s[path] + SLACK_S or span.start_s >= lengths_s[path]:
                    lasts = f"{row['file']} lasts {lengths_s[path]:.1f} s"
                    raise BadInputError(f"the label ends at {span.end_s:g} s, but {lasts}")
        except TooLongError:
            raise
        except BadInputError as fault:
            faults.add(table, line, fault)
            continue
        rows[path].append(row)
        classes.add(tables.name(row["label"]))
        if len(rows[path]) > MAX_LABELS:
            raise BadInputError(f"{table} gives {path.name} more than {MAX_LABELS:,} labels.")
        if len(classes) > MAX_CLASSES:
            raise BadInputError(f"{table} has more than {MAX_CLASSES:,} classes.")
    faults.refuse()
    if not rows:
        raise BadInputError(f"{table} lists no recordings.")
    return [_example(path, its_rows, spans[path]) for path, its_rows in rows.items()]


def _file(folder: Path, name: str) -> Path:
    """Systems differ in their slashes, and in how they spell an accent."""
    name = name.replace("\\", "/")
    for spelling in (name, *(unicodedata.normalize(form, name) for form in ("NFC", "NFD"))):
        if (folder / spelling).exists():  # an OpenPose recording is a folder
            return folder / spelling
    raise BadInputError(f"there is no file {name}")


def _is_timed(row: dict[str, str]) -> bool:
    return bool(row.get("start_s") or row.get("end_s"))


def _span(row: dict[str, str]) -> Span:
    start, end = row.get("start_s", ""), row.get("end_s", "")
    if unclear := [time for time in (start, end) if re.fullmatch(r"[1-9],\d{3}", time)]:
        raise BadInputError(f"{unclear[0]} may be thousands or decimals: write it with no comma")
    try:
        start_s, end_s = float(start.replace(",", ".")), float(end.replace(",", "."))
    except ValueError:
        raise BadInputError(f"start_s {start!r} and end_s {end!r} must be seconds") from None
    if not 0 <= start_s < end_s < math.inf:
        raise BadInputError(f"end_s {end} must come after start_s {start}, from 0 on")
    return Span(tables.name(row["label"]), start_s, end_s)


def _example(path: Path, rows: list[dict[str, str]], spans: list[Span]) -> Example:
    checked = tables.names(" ".join(row.get("checked", "") for row in rows))
    return Example(
        path=path,
        group=rows[0]["group"],
        session=rows[0].get("session") or rows[0]["group"],
        weak=frozenset(tables.name(row["label"]) for row in rows if not _is_timed(row)),
        spans=tuple(spans),
        checked=checked or None,
    )
