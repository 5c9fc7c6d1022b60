"""Text files and tables, as people really save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from ml.errors import BadInputError

_MAX_BYTES = 50 * 10**6
MAX_LINES, MAX_LINE_CHARACTERS = 2_000_000, 100_000
_HEADER_WITHIN = 1000  # rows
_MAX_FAULTS, _GIVES_UP_AT = 20, 5000


class NoHeaderError(BadInputError):
    """It may have one with other columns."""


class Faults(list[str]):
    """Gathered, so that one run names them all."""

    def add(self, path: Path, line: int | None, fault: object) -> None:
        self.append(f"{path}, line {line}: {fault}" if line else f"{path}: {fault}")
        if len(self) >= _GIVES_UP_AT:
            self.refuse()

    def refuse(self) -> None:
        if self:
            rest = "at least " * (len(self) >= _GIVES_UP_AT) + str(len(self) - _MAX_FAULTS)
            more = [f"and {rest} more"] if len(self) > _MAX_FAULTS else []
            raise BadInputError("\n".join(self[:_MAX_FAULTS] + more))


class Spellings(dict[str, str]):
    """`Yard.` and `yard` are one group, or the test would hold what was learnt."""

    def first(self, text: str) -> str:
        return self.setdefault(name(text), text)


def is_table(file_name: str) -> bool:
    return file_name.lower().endswith((".csv", ".tsv", ".txt"))


def lines(path: Path, most: int = MAX_LINES) -> list[str]:
    if path.stat().st_size > _MAX_BYTES:
        raise BadInputError(f"{path.name} is larger than {_MAX_BYTES // 10**6} MB.")
    text = io.StringIO(str(_reading(path.read_bytes()) or ""), newline="")
    if len(found := list(islice(text, most + 1))) > most:
        raise BadInputError(f"{path.name} has more than {most:,} lines.")
    if max(map(len, found), default=0) > MAX_LINE_CHARACTERS:
        raise BadInputError(f"{path.name} has a line of over {MAX_LINE_CHARACTERS:,} characters.")
    return found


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
    table: Path,
    required: Sequence[str],
    numbers: Sequence[str] = (),
    called: object = None,
    most: int = MAX_LINES,
    renamed: Callable[[list[str]], list[str]] = list,
) -> Iterator[tuple[int, dict[str, str]]]:
    """The filled rows under the header, whatever the separator and whatever stands above it.

    `renamed` gives the names that a row's cells would have as the header.
    """
    text, called = lines(table, most), called or table
    for separator in ",;\t|":
        reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
        try:
            above = map(_header, islice(reader, _HEADER_WITHIN))
            header = next((each for each in above if set(required) <= set(renamed(each))), None)
            if header is None:
                continue
            names = renamed(header)
            for row in reader:
                if any(cell.strip() for cell in row) and not _is_again(row, header):
                    cells = dict(zip(names, map(str.strip, row), strict=False))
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


def _is_again(row: Sequence[str], header: Sequence[str]) -> bool:
    """Tables that were joined repeat their header. The first cell mostly settles it."""
    return len(row) == len(header) and all(map(str.__eq__, map(name, row), header, strict=True))


def _header(cells: Sequence[str]) -> list[str]:
    return [name(cell) for cell in cells]
