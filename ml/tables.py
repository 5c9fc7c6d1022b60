"""Text files and tables, as people really save them."""

import csv
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from ml.errors import BadInputError

_MAX_BYTES = 50 * 10**6
_MAX_FAULTS = 20


class NoHeaderError(BadInputError):
    """It may have one with other columns."""


class Faults(list[str]):
    """Gathered, so that one run names them all."""

    def add(self, path: Path, line: int | None, fault: object) -> None:
        self.append(f"{path}, line {line}: {fault}" if line else f"{path}: {fault}")

    def refuse(self) -> None:
        if self:
            more = [f"and {len(self) - _MAX_FAULTS} more"] if len(self) > _MAX_FAULTS else []
            raise BadInputError("\n".join(self[:_MAX_FAULTS] + more))


class Spellings(dict[str, str]):
    """`Yard.` and `yard` are one group, or the test would hold what was learnt."""

    def first(self, text: str) -> str:
        return self.setdefault(name(text), text)


def is_table(file_name: str) -> bool:
    return file_name.lower().endswith((".csv", ".tsv", ".txt"))


def lines(path: Path) -> list[str]:
    if path.stat().st_size > _MAX_BYTES:
        raise BadInputError(f"{path.name} is larger than {_MAX_BYTES // 10**6} MB.")
    return str(_reading(path.read_bytes()) or "").splitlines(keepends=True)


def encoding(start: bytes) -> str:
    """Of a text that starts so. Empty if it is none."""
    best = _reading(start)
    return best.encoding.replace("ascii", "utf_8") if best else ""


def _reading(content: bytes) -> CharsetMatch | None:
    readings = from_bytes(content, threshold=1)
    # A short text with an emoji looks as much like Cyrillic, but valid UTF-8 is no accident.
    return next(
        (r for r in readings if r.encoding == "utf_8" and "\0" not in str(r)), readings.best()
    )


def rows(
    table: Path, required: Sequence[str], numbers: Sequence[str] = (), called: object = None
) -> Iterator[tuple[int, dict[str, str]]]:
    """The filled rows under the header, whatever the separator and whatever stands above it."""
    text, called = lines(table), called or table
    for separator in ",;\t|":
        reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
        try:
            header = next((h for row in reader if set(required) <= set(h := _header(row))), None)
            if header is None:
                continue
            for row in reader:
                if any(cell.strip() for cell in row) and _header(row) != header:
                    cells = dict(zip(header, map(str.strip, row), strict=False))
                    if separator == ";":  # which is chosen because commas mark decimals
                        cells |= {each: cells.get(each, "").replace(",", ".") for each in numbers}
                    yield reader.line_num, cells
        except csv.Error as error:
            raise BadInputError(f"{called}, line {reader.line_num}: {error}") from error
        return
    *some, last = required
    columns = f"columns {', '.join(some)} and {last}" if some else f"column {last}"
    raise NoHeaderError(f"{called} has no header with the {columns}.")


def name(text: str) -> str:
    """`Hand-saw.` -> `hand_saw`"""
    plain = unicodedata.normalize("NFKC", text).lower()
    return "_".join(
        "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in plain).split()
    )


def names(listed: str) -> frozenset[str]:
    """`Drill; saw` -> {`drill`, `saw`}"""
    return frozenset(map(name, re.split(r"[\s,;|]+", listed))) - {""}


def _header(cells: Sequence[str]) -> list[str]:
    return [name(cell) for cell in cells]
