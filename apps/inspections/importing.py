"""Elements from a table. All of it is taken, or none."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from django.core.exceptions import ValidationError
from django.db import transaction

from apps.accounts.models import User
from apps.inspections import elements
from apps.inspections.elements import key
from apps.inspections.models import Element, Method
from apps.live.events import publish
from apps.projects import services as projects
from apps.projects.models import WHOLE_SITE, Area, Project
from ml import tables
from ml.errors import BadInputError

MAX_ROWS = 2000
_NAME_COLUMNS = ("element", "element_name", "wall", "name")
_LONGEST = 100
_TABLE = Path("The table")

Row = tuple[int, str, str, str]  # its line, and the names of an element, an area and a method


@transaction.atomic
def from_table(
    project: Project, actor: User, content: bytes, method: Method | None = None
) -> dict[str, int]:
    """`method` is for rows that name none. Counts those added, changed and already there."""
    areas: dict[str, Area | None] = {key(area.name): area for area in Area.objects.all()}
    areas |= dict.fromkeys(("", key(WHOLE_SITE)))
    methods = {tables.name(each.name): each for each in Method.objects.all()} | {"": method}
    known = {(each.area_id, key(each.name)): each for each in Element.objects.all()}
    faults, lines = tables.Faults(), dict[tuple[int | None, str], int]()
    counts = Counter(added=0, changed=0, unchanged=0)
    try:
        for line, name, place, way in _rows(content):
            try:
                if not name or max(len(name), len(place)) > _LONGEST:
                    raise ValidationError(f"names need from 1 to {_LONGEST} characters")
                if not (its := methods.get(tables.name(way))):
                    raise ValidationError(f"there is no method “{way}”" if way else "no method")
                if key(place) not in areas:
                    areas[key(place)] = projects.save_area(Area(project=project), actor, place)
                area = areas[key(place)]
                identity = area.pk if area else None, key(name)
                if (first := lines.setdefault(identity, line)) != line:
                    raise ValidationError(f"{name} is also on line {first}, in the same area")
                element = known.get(identity) or Element(project=project, name=name, area=area)
                is_same = element.method_id == its.pk
                counts["unchanged" if is_same else "changed" if element.pk else "added"] += 1
                elements.store(element, its)
            except ValidationError as fault:
                faults.add(_TABLE, line, fault.messages[0])
        faults.refuse()
    except BadInputError as error:
        raise ValidationError(["Nothing was imported.", *str(error).splitlines()]) from error
    projects.audit(project, actor, "imported elements", f"{counts['added']} added")
    publish(project, "inspection")
    return dict(counts)


def _rows(content: bytes) -> Iterator[Row]:
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise BadInputError("This is a workbook. Save it as CSV first.")
    with tempfile.NamedTemporaryFile() as file:
        file.write(content)
        file.flush()
        column, rows = _read(Path(file.name))
    if not 0 < len(rows) <= MAX_ROWS:
        raise BadInputError(f"The table needs from 1 to {MAX_ROWS} rows under its header.")
    # An old encoding is only guessed at, and a wrong guess would garble a name in its report.
    sure = {*"".join(content.decode(each, "ignore") for each in ("utf-8", "utf-16", "cp1252"))}
    for line, row in rows:
        way = row.get("method") or row.get("method_statement", "")
        name, place = (" ".join(row.get(each, "").split()) for each in (column, "area"))
        if not sure.issuperset((name + place).replace(" ", "")):
            raise BadInputError(f"The encoding of line {line} is unclear. Save it as CSV UTF-8.")
        yield line, name, place, way


def _read(path: Path) -> tuple[str, list[tuple[int, dict[str, str]]]]:
    for column in _NAME_COLUMNS:
        with suppress(tables.NoHeaderError):
            return column, list(islice(tables.rows(path, [column], called=_TABLE), MAX_ROWS + 1))
    raise BadInputError("The table has no header with a column named element.")
