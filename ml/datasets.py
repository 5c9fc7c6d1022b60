"""Data sets of the time senses: a folder of recordings with a `labels.csv`."""

import csv
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_bytes

from ml.errors import BadInputError
from ml.spans import Span

BACKGROUND = "background"
_REQUIRED = ("file", "label", "group")
_TIMES = ("start_s", "end_s")
_MAX_BYTES = 50 * 10**6
_MAX_FAULTS = 20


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
    faults = []
    for line, row in _rows(table):
        try:
            if missing := [name for name in _REQUIRED if not _name(row.get(name, ""))]:
                raise BadInputError(f"{missing[0]} is empty")
            path = _file(folder, row["file"])
            if rows[path] and rows[path][0]["group"] != row["group"]:
                raise BadInputError(f"{row['file']} is in two groups")
            if _is_timed(row):
                spans[path].append(_span(row))
            rows[path].append(row)
        except BadInputError as fault:
            faults.append(f"{table}, line {line}: {fault}")
    if faults:
        more = [f"and {len(faults) - _MAX_FAULTS} more"] if len(faults) > _MAX_FAULTS else []
        raise BadInputError("\n".join(faults[:_MAX_FAULTS] + more))
    if not rows:
        raise BadInputError(f"{table} lists no recordings.")
    return [_example(path, its_rows, spans[path]) for path, its_rows in rows.items()]


def _rows(table: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """The filled rows under the header, whatever the separator and whatever stands above it."""
    if not table.is_file():
        raise BadInputError(f"{table.parent} has no labels.csv.")
    if table.stat().st_size > _MAX_BYTES:
        raise BadInputError(f"{table} is larger than {_MAX_BYTES // 10**6} MB.")
    lines = str(from_bytes(table.read_bytes()).best() or "").splitlines(keepends=True)
    for separator in ",;\t|":
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        try:
            header = next((h for row in reader if set(_REQUIRED) <= set(h := _names(row))), None)
            if header is None:
                continue
            for row in reader:
                if any(cell.strip() for cell in row) and _names(row) != header:
                    cells = dict(zip(header, map(str.strip, row), strict=False))
                    if separator == ";":  # which is chosen because commas mark decimals
                        cells |= {name: cells.get(name, "").replace(",", ".") for name in _TIMES}
                    yield reader.line_num, cells
        except csv.Error as error:
            raise BadInputError(f"{table}, line {reader.line_num}: {error}") from error
        return
    raise BadInputError(f"{table} has no header with the columns file, label and group.")


def _file(folder: Path, name: str) -> Path:
    """Systems differ in their slashes, and in how they spell an accent."""
    name = name.replace("\\", "/")
    for spelling in (name, *(unicodedata.normalize(form, name) for form in ("NFC", "NFD"))):
        if (folder / spelling).is_file():
            return folder / spelling
    raise BadInputError(f"there is no file {name}")


def _name(text: str) -> str:
    """`Hand-saw.` -> `hand_saw`"""
    plain = unicodedata.normalize("NFKC", text).lower()
    return "_".join(
        "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in plain).split()
    )


def _names(cells: Sequence[str]) -> list[str]:
    return [_name(cell) for cell in cells]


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
    return Span(_name(row["label"]), start_s, end_s)


def _example(path: Path, rows: list[dict[str, str]], spans: list[Span]) -> Example:
    listed = " ".join(row.get("checked", "") for row in rows)
    checked = frozenset(map(_name, re.split(r"[\s,;|]+", listed))) - {""}
    return Example(
        path=path,
        group=rows[0]["group"],
        session=rows[0].get("session") or rows[0]["group"],
        weak=frozenset(_name(row["label"]) for row in rows if not _is_timed(row)),
        spans=tuple(spans),
        checked=checked or None,
    )
