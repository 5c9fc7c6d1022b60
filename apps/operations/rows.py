"""Any table's rows as JSON lines, which read the same into SQLite and PostgreSQL."""

import base64
import json
from collections.abc import Iterator, Sequence
from datetime import date, time
from itertools import batched
from typing import Any

from django.db import connection
from django.db.models import Field, Model, QuerySet

_AT_ONCE, _INSERTED_AT_ONCE = 5000, 200


def fields_of(model: type[Model]) -> list[Field]:
    """Those in its own table."""
    return list(model._meta.local_concrete_fields)


def written(rows: QuerySet[Any], names: Sequence[str]) -> Iterator[bytes]:
    """Some thousands of lines at a time."""
    rest = rows = rows.order_by("pk")
    while some := list(rest.values_list("pk", *names)[:_AT_ONCE]):
        lines = (dict(zip(names, values, strict=True)) for _, *values in some)
        yield "".join(json.dumps(line, default=_as_text) + "\n" for line in lines).encode()
        rest = rows.filter(pk__gt=some[-1][0])


def insert(model: type[Model], lines: bytes) -> None:
    """As they are. The ORM would renew their dates, and cannot bulk-insert an inherited table."""
    fields, quote = fields_of(model), connection.ops.quote_name
    columns = ", ".join(quote(str(field.column)) for field in fields)
    into = f"INSERT INTO {quote(model._meta.db_table)} ({columns})"
    row = ", ".join(["%s"] * len(fields))
    with connection.cursor() as cursor:
        for some in batched(map(json.loads, lines.splitlines()), _INSERTED_AT_ONCE, strict=False):
            values = [
                field.get_db_prep_save(field.to_python(each[field.attname]), cursor.db)
                for each in some
                for field in fields
            ]
            cursor.execute(f"{into} VALUES {', '.join([f'({row})'] * len(some))}", values)


def counters() -> dict[str, int]:
    """The last id that each table has given out. That of a deleted row must not come back."""
    query = "SELECT name, seq FROM sqlite_sequence"
    if connection.vendor == "postgresql":
        query = (
            "SELECT regexp_replace(sequencename, '_id_seq$', ''), last_value FROM pg_sequences "
            "WHERE last_value IS NOT NULL AND schemaname = current_schema"
        )
    with connection.cursor() as cursor:
        cursor.execute(query)
        return dict(cursor.fetchall())


def set_counter(table: str, last: int) -> None:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                "SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, last or 1]
            )
        else:
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last])


def _as_text(value: object) -> str:
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, date | time) else str(value)
