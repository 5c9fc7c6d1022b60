"""PostgreSQL, made to behave as the embedded SQLite does, so that one code path suits both."""

import json
import re
from typing import Any

from django.db.backends.postgresql import base, operations
from django.db.backends.postgresql.psycopg_any import Jsonb
from django_scopes import get_scope

_ORGANISATION, _PROJECT = 1, 2


_NUL_IN_JSON = re.compile(r"(?<!\\)((?:\\\\)*)\\u0000")


class _Operations(operations.DatabaseOperations):
    def adapt_json_value(self, value: Any, encoder: Any) -> Any:
        text = _NUL_IN_JSON.sub(r"\1", json.dumps(value, cls=encoder))
        return Jsonb(text, dumps=str)


def _without_nuls(execute: Any, sql: str, params: Any, many: bool, context: Any) -> Any:
    """PostgreSQL cannot hold that character, with which some devices pad their text."""
    if isinstance(params, list | tuple) and not many:
        params = [x.replace("\0", "") if isinstance(x, str) and "\0" in x else x for x in params]
    return execute(sql, params, many, context)


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = _Operations
    # Lengths are checked where text comes in. A long name must never cost an alert.
    data_types = base.DatabaseWrapper.data_types | dict.fromkeys(
        ("CharField", "SlugField"), "varchar"
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.execute_wrappers.append(_without_nuls)

    def set_autocommit(self, autocommit: bool, *args: Any, **kwargs: Any) -> None:
        """A transaction begins here. Those of one project take turns, as all do in SQLite."""
        super().set_autocommit(autocommit, *args, **kwargs)
        if not autocommit:
            try:
                with self.cursor() as cursor:
                    cursor.execute(_turn())
            except BaseException:
                self.close()
                raise

    def ensure_connection(self) -> None:
        """A thread that lives long gets a new connection after the server has restarted."""
        if self.connection is not None and self.connection.closed and not self.in_atomic_block:
            self.close()
        super().ensure_connection()


def _turn() -> str:
    organisation, project = (get_scope().get(name) for name in ("organisation", "project"))
    if project:
        return (
            f"SELECT pg_advisory_xact_lock_shared({_ORGANISATION}, {project.organisation_id}),"
            f" pg_advisory_xact_lock({_PROJECT}, {project.pk})"
        )
    return (
        f"SELECT pg_advisory_xact_lock({_ORGANISATION}, {organisation.pk if organisation else 0})"
    )
