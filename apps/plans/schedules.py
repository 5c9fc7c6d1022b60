"""The rows of a schedule, as text: from CSV, an Excel workbook or MS Project's XML."""

import csv
import io
import re
import tempfile
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from defusedxml import ElementTree

from apps.plans.services import MOST_TASKS, TOO_MANY
from ml import tables
from ml.errors import BadInputError

# Each column's names, the likeliest first.
_COLUMNS = {
    "task": "task task_name activity_name name description task_description title activity",
    "start": "start start_date planned_start start_time begin begins starts from",
    "end": "end finish end_date finish_date planned_finish planned_end end_time ends to until due",
    "area": "area location zone where place",
    "activities": "activities activity",
}
_MOST_ROWS, _MOST_COLUMNS, _MOST_SHEETS = 4 * MOST_TASKS, 100, 20
_MOST_UNPACKED_BYTES = 50 * 10**6
_XML = re.compile(rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff\x00)?\s*<")


class Row(NamedTuple):
    where: str  # as a person would find it in the file
    task: str
    start: str
    end: str
    area: str = ""
    activities: str = ""
    above: str = ""  # the summary tasks that it comes under


def read(content: bytes) -> list[Row]:
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise BadInputError("Save an .mpp file as XML, or an .xls file as .xlsx, first.")
    reader = _of_xml if _XML.match(content) else _of_text
    rows = (_of_workbook if content.startswith(b"PK") else reader)(content)
    if len(rows) > MOST_TASKS:
        raise BadInputError(TOO_MANY)
    if not rows:
        raise BadInputError("It holds no task.")
    return rows


def _renamed(header: list[str]) -> list[str]:
    names = [f"other {each}" for each in header]
    for column, spellings in _COLUMNS.items():
        if found := [f"other {x}" for x in spellings.split() if f"other {x}" in names]:
            names[names.index(found[0])] = column
    return names


def _of_text(content: bytes, unit: str = "Line") -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "The schedule")).write_bytes(content)
        table = tables.rows(
            path,
            ("task", "start", "end"),
            called="It",
            most=_MOST_ROWS,
            renamed=_renamed,
        )
        return [
            Row(f"{unit} {line}", *(" ".join(cells.get(name, "").split()) for name in _COLUMNS))
            for line, cells in table
        ]


def _of_workbook(content: bytes) -> list[Row]:
    """The first sheet that has the columns."""
    for sheet in _sheets(content):
        with suppress(tables.NoHeaderError):
            return _of_text(sheet, "Row")
    raise BadInputError("No sheet has a header with the columns task, start and end.")


def _sheets(content: bytes) -> Iterator[bytes]:
    """Each as CSV."""
    import openpyxl

    try:
        members = zipfile.ZipFile(io.BytesIO(content)).infolist()
        if sum(each.file_size for each in members) > _MOST_UNPACKED_BYTES:
            raise BadInputError("The workbook is too large. Copy the plan into one of its own.")
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        with closing(book):
            for sheet in book.worksheets[:_MOST_SHEETS]:
                sheet.reset_dimensions()  # which some programs give wrongly
                rows = sheet.iter_rows(max_col=_MOST_COLUMNS, values_only=True)
                yield _as_csv(islice(rows, _MOST_ROWS + 1))
    except BadInputError:
        raise
    except Exception as error:  # it has no class of its own for a damaged file
        raise BadInputError("The workbook cannot be read. Save it again as .xlsx.") from error


def _as_csv(rows: Iterable[Sequence[Any]]) -> bytes:
    def plain(row: Sequence[Any]) -> Iterator[str]:
        """A workbook's dates all have a time. Midnight is none, unless the row has another."""
        has_times = any(isinstance(cell, datetime) and cell.time() != time() for cell in row)
        for cell in row:
            is_day = isinstance(cell, datetime) and not has_times
            yield "" if cell is None else " ".join(str(cell.date() if is_day else cell).split())

    csv.writer(text := io.StringIO()).writerows(map(plain, rows))
    return text.getvalue().rstrip(",\r\n").encode()


def _of_xml(content: bytes) -> list[Row]:
    """Summary tasks, milestones and inactive tasks are not work."""
    try:
        tasks = ElementTree.fromstring(content, forbid_dtd=True).findall("{*}Tasks/{*}Task")
    except (SyntaxError, ValueError, LookupError) as error:
        raise BadInputError(f"The XML cannot be read: {error}") from error
    rows, above = [], dict[str, str]()
    for number, task in enumerate(tasks, 1):
        its = {each.tag.rpartition("}")[2]: " ".join((each.text or "").split()) for each in task}
        level = its.get("OutlineLevel", "").zfill(3)
        above = {at: name for at, name in above.items() if at < level}
        if its.get("Summary") == "1":
            above[level] = its.get("Name", "")[:200]
        elif "1" not in (its.get("Milestone"), its.get("IsNull")) and its.get("Active") != "0":
            cells = [its.get(name, "") for name in ("Name", "Start", "Finish")]
            where, parents = f"Task {its.get('ID', number)}", [*above.values()][-10:]
            rows.append(Row(where[:30], cells[0], cells[1], cells[2], above=" ".join(parents)))
    return rows
