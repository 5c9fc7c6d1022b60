"""Finds the table in a file, under whatever stands above it."""

import csv
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path, PurePath
from typing import IO

import polars as pl

from ml import tables
from ml.errors import BadInputError
from ml.media import archives
from ml.media.sensors import parquet

MAX_FILES, MAX_COLUMNS, MAX_ROWS = 200, 500, 20_000_000
TOO_MANY_ROWS = f"A table may have {MAX_ROWS:,} rows. Split it and send the parts."
_HEAD_LINES, _LONGEST_LINE, _SAMPLE_ROWS = 600, 20_000, 2000
_NUMBER = re.compile(r"[-+\u2212]?[\d.,' \xa0\u202f]*\d\.?(e[-+]?\d+)?", re.IGNORECASE)
_A_UNIT = re.compile(r"[(\[]?(m?s|m?g|[uµ]t|dps|no_units|.{1,4}/.{1,6})[)\]]?", re.IGNORECASE)
_EXPORTS = {
    ".cwa": "Export it from OmGui as a raw CSV.",
    ".gt3x": "Export it from ActiLife as a raw CSV.",
    ".bin": "Export it from the device's own program as a raw CSV.",
    ".fit": "Record raw acceleration, and convert it with Garmin's FitCSVTool.",
    ".avro": "Convert its accelerometer's data to CSV.",
}
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


class NoTableError(BadInputError):
    """Beside files that have one, it is passed over."""


@dataclass(frozen=True)
class Sheet:
    name: str
    heading: str  # what stands above the table
    has_names: bool  # if not, its columns are numbered
    rows: pl.LazyFrame
    sample: pl.DataFrame  # its first rows
    decimal: str = "."

    def number(self, column: str) -> pl.Expr:
        """Null where a cell holds none."""
        if self.sample.schema[column] != pl.String:
            return pl.col(column).cast(pl.Float64, strict=False)
        marks = {"\u2212": "-"} | dict.fromkeys("' \xa0\u202f", "")
        text, other = pl.col(column).str.replace_many(marks), ".,".replace(self.decimal, "")
        is_grouped = text.str.contains(rf"^[-+]?[1-9]\d{{0,2}}([{other}]\d{{3}})+([.,]\d*)?$")
        text = pl.when(is_grouped).then(text.str.replace_many({other: ""})).otherwise(text)
        return text.str.replace_many({",": "."}).cast(pl.Float64, strict=False)

    def numbers(self, columns: Sequence[str]) -> pl.DataFrame:
        """Of every row, in single precision. Most files need none of `number`'s slow mending."""
        cells = {str(at): pl.col(name) for at, name in enumerate(columns)}
        plain = {at: cell.cast(pl.Float32, strict=False) for at, cell in cells.items()}
        odd = pl.any_horizontal(plain[at].is_null() & x.is_not_null() for at, x in cells.items())
        if self.decimal == "." and not self.sample.select(odd.any()).item():
            quick = self.rows.select(**plain, odd=odd)
            if not (table := quick.collect(engine="streaming"))["odd"].any():
                return table.drop("odd")
        mended = {at: self.number(name) for at, name in zip(cells, columns, strict=True)}
        return self.rows.select(**mended).cast(pl.Float32).collect(engine="streaming")


@contextmanager
def opened(path: Path, name: str, within: Path | None = None) -> Iterator[list[Sheet]]:
    """A file, or the files of a folder or an archive. Working copies are made `within`."""
    if not path.exists():
        raise BadInputError("There is no such file.")
    if name.lower().endswith(_WORKBOOKS):
        raise BadInputError("This is a workbook. Save it as CSV.")
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=within)))
        if path.is_file() and archives.kind(path):
            path = stack.enter_context(archives.unpacked(path, scratch))
        try:
            yield [_sheet(path, name, scratch / "0")] if path.is_file() else _among(path, scratch)
        except pl.exceptions.PolarsError as error:
            cause = str(error).partition("\n")[0][:200]
            raise BadInputError(f"The table is damaged: {cause}") from error
        except OverflowError as error:
            raise BadInputError("The table has a time that is far out of range.") from error


def _among(folder: Path, scratch: Path) -> list[Sheet]:
    files = sorted(p for p in folder.rglob("[!.]*") if p.is_file())
    if len(files) > MAX_FILES:
        raise BadInputError(f"One recording may have {MAX_FILES} files.")
    found, faults = [], [NoTableError("It holds no table of a sensor's readings.")]
    for number, path in enumerate(files):
        try:
            found.append(_sheet(path, path.name, scratch / str(number)))
        except NoTableError as fault:
            faults += [fault] * (path.suffix.lower() in _EXPORTS)
    if not found:
        raise faults[-1]
    return found


def _sheet(path: Path, name: str, copy: Path) -> Sheet:
    if path.stat().st_size > archives.MAX_BYTES:
        raise BadInputError(f"{name} is larger than {archives.MAX_BYTES // 10**9} GB.")
    with path.open("rb") as file:
        start = file.read(2**16)
    if start.startswith(b"PAR1"):
        rows = pl.scan_parquet(path, glob=False)
        _check_width(len(rows.collect_schema()), name)
        if rows.select(pl.len()).collect().item() > MAX_ROWS:
            raise BadInputError(TOO_MANY_ROWS)
        parquet.check(path, name)
        return Sheet(name, "", True, rows, rows.head(_SAMPLE_ROWS).collect())
    if start.count(0) < len(start) / 20:  # GENEActiv pads its heading
        start = start.replace(b"\0", b"")
    if not (encoding := tables.encoding(start)) or re.search(
        "[\0-\10]", start.decode(encoding, "ignore")
    ):
        export = _EXPORTS.get(PurePath(name).suffix.lower(), _EXPORTS[".bin"])
        raise NoTableError(f"{name} is in a binary format. {export}")
    with path.open(encoding=encoding, errors="replace") as text, copy.open("w") as body:
        head = list(islice(iter(lambda: text.readline(_LONGEST_LINE), ""), _HEAD_LINES))
        filled = [
            line.lstrip("\ufeff").replace("\0", "")
            for line in head
            if line.strip(' ,;|"\t\n\ufeff')
        ]
        separator = max(";\t|, ", key=lambda each: sum(map(_is_data, _cells(filled, each))))
        cells = _cells(filled, separator)
        first = _first_data(cells, name)
        _check_width(width := len(cells[first]), name)
        for block in chain(["".join(filled[first:])], _blocks(text, name)):
            whole = _uncut(block, separator)
            body.write(_single_spaced(whole) if separator == " " else whole)
    names, above = _names(cells[:first], cells[first])
    columns = _apart([*names, *[""] * width][:width])
    rows = pl.scan_csv(
        copy,
        has_header=False,
        separator=separator,
        schema=dict.fromkeys(columns, pl.String),
        truncate_ragged_lines=True,
        glob=False,
    )
    sample = rows.head(_SAMPLE_ROWS).collect()
    return Sheet(name, "".join(filled[:above]), bool(names), rows, sample, _decimal(cells[first:]))


def _blocks(text: IO[str], name: str) -> Iterator[str]:
    """Whole lines. polars would hold a line whole, however long."""
    count = unended = 0
    while block := text.read(2**20) + text.readline(_LONGEST_LINE):
        if "\0" in block:  # a logger may reserve its room with zeros
            block = re.sub("\0+", "\0", block)
        unended = len(block) - 1 - block.rfind("\n") + unended * ("\n" not in block)
        if unended >= _LONGEST_LINE:
            raise BadInputError(f"{name} has a line of more than {_LONGEST_LINE:,} characters.")
        if (count := count + block.count("\n")) > 2 * MAX_ROWS:  # every other one may be empty
            raise BadInputError(TOO_MANY_ROWS)
        yield block


def _uncut(block: str, separator: str) -> str:
    """A logger that loses its power may stop in the middle of a row's time."""
    end = block.rfind("\n") + 1
    return block if block.count(separator, end) >= 2 else block[:end]


def _single_spaced(block: str) -> str:
    return "\n".join(" ".join(line.split()) for line in block.split("\n"))


def _check_width(count: int, name: str) -> None:
    if count > MAX_COLUMNS:
        raise BadInputError(f"{name} has more than {MAX_COLUMNS} columns.")


def _cells(lines: list[str], separator: str) -> list[list[str]]:
    if separator == " ":
        return [line.split() for line in lines]
    split = (next(csv.reader([line.strip("\n")], delimiter=separator)) for line in lines)
    return [[cell.strip() for cell in row] for row in split]


def _is_data(row: list[str], least: int = 3) -> bool:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in row) >= least


def _first_data(rows: list[list[str]], name: str) -> int:
    """A heading may have a line of numbers too, but not a run of them."""
    for at, row in enumerate(rows):
        alike = [_is_data(each) and len(each) == len(row) for each in rows[at : at + 5]]
        if alike[0] and sum(alike) >= min(3, len(alike)):
            is_data = [_is_data(each, 2) and len(each) == len(row) for each in rows[:at]]
            return at - [*is_data[::-1], False].index(False)  # with those that lack a number
    raise NoTableError(f"{name} holds no table of a sensor's readings, with x, y and z.")


def _names(above: list[list[str]], data: list[str]) -> tuple[list[str], int]:
    """The columns' names, with a row of units under them, and the number of lines above those."""
    least = max(3, sum(map(bool, data)) - 1)
    for at in range(len(above) - 1, max(len(above) - 5, -1), -1):
        row = above[at]
        if len(set(row) - {""}) >= least and not _is_data(row):
            under = [*above[at + 1 :], []][0]
            units = under if sum(bool(_A_UNIT.fullmatch(cell)) for cell in under) >= 3 else []
            return [
                f"{name} {unit}".strip()
                for name, unit in zip(row, units + [""] * len(row), strict=False)
            ], at
    return [], len(above)


def _apart(names: list[str]) -> list[str]:
    """To polars, a name that starts with ^ is a pattern, and * is every column."""
    plain = [name.lstrip("^*# ")[:200] for name in names]
    return [
        name if name and name not in plain[:at] else f"{name or 'column'} {at + 1}"
        for at, name in enumerate(plain)
    ]


def _decimal(rows: list[list[str]]) -> str:
    """A mark that could only be grouping thousands counts for less."""
    numbers = [cell for row in rows for cell in row if _NUMBER.fullmatch(cell)]
    votes = {".": 0.0, ",": 0.0}
    for cell in numbers:
        if marks := re.findall(r"[.,]", cell):
            may_group = re.fullmatch(r"\D?[1-9]\d{0,2}[.,]\d{3}", cell)
            votes[marks[-1]] += 0 if marks.count(marks[-1]) > 1 else 1e-3 if may_group else 1
    return "," if votes[","] >= 1 and votes[","] > votes["."] else "."
