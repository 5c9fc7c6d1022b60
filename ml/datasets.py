"""Data sets of the time senses: a folder of recordings with a `labels.csv`."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ml import tables
from ml.errors import BadInputError
from ml.spans import Span

BACKGROUND = "background"
_REQUIRED = ("file", "label", "group")
_TIMES = ("start_s", "end_s")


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


def load(folders: Sequence[Path]) -> list[Example]:
    """Read the data sets, or list their faults by line."""
    examples = [example for folder in folders for example in _load(folder)]
    sessions: dict[str, str] = {}
    for example in examples:
        if sessions.setdefault(example.group, example.session) != example.session:
            raise BadInputError(f"The group {example.group} is in more than one session.")
    return examples


def _load(folder: Path) -> list[Example]:
    table = folder / "labels.csv"
    rows: dict[Path, list[dict[str, str]]] = defaultdict(list)
    spans: dict[Path, list[Span]] = defaultdict(list)
    faults = tables.Faults()
    if not table.is_file():
        raise BadInputError(f"{folder} has no labels.csv.")
    for line, row in tables.rows(table, _REQUIRED, _TIMES):
        try:
            if missing := [name for name in _REQUIRED if not tables.name(row.get(name, ""))]:
                raise BadInputError(f"{missing[0]} is empty")
            path = _file(folder, row["file"])
            if rows[path] and rows[path][0]["group"] != row["group"]:
                raise BadInputError(f"{row['file']} is in two groups")
            if _is_timed(row):
                spans[path].append(_span(row))
            rows[path].append(row)
        except BadInputError as fault:
            faults.add(table, line, fault)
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
