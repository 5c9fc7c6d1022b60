"""Fills an empty installation, of either kind, from a backup of this version or an earlier one."""

import gzip
import json
import shutil
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import IO, Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import F

from apps.files.places import Place, store
from apps.operations import backup, database, identity, rows, vault
from apps.recordings.models import Upload
from apps.teaching.models import Parcel
from ml.errors import BadInputError

_UNFINISHED = Place("restoring")  # so that a restore that broke off can be run again


def read(file: IO[bytes], passphrase: str, take_key: Callable[[str], None]) -> dict[str, int]:
    """Returns how many rows and files it held. The rows count only once all of it has been read."""
    settings.S3_TRIES = backup.PATIENT_TRIES
    database.check_is_ours()
    if database.has_people():
        raise BadInputError("There is a portal here already. Restore into an empty one.")
    if database.has_files() and not _UNFINISHED.exists():
        raise BadInputError("The file store is not empty. Restore into an empty one.")
    members = vault.members(file, passphrase)
    about = json.load(next(members)[1])
    take_key(about["secret_key"])
    settings.SECRET_KEY = about["secret_key"]
    tables = _tables_as_they_were({tuple(key) for key in about["migrations"]})
    _UNFINISHED.write(b"")
    with transaction.atomic():
        counts = _load(members, tables)
        for model in tables.values():
            if (table := model._meta.db_table) in about["counters"]:
                rows.set_counter(table, about["counters"][table])
    call_command("migrate", verbosity=0)
    for model in (Upload, Parcel):  # their senders are told to start again
        model._base_manager.filter(received__lt=F("size")).update(received=0)
    identity.adopt()
    store().erase(_UNFINISHED.key)
    return counts


def _tables_as_they_were(applied: set[Any]) -> dict[str, Any]:
    loader = MigrationExecutor(connection).loader
    if applied - loader.graph.nodes.keys():
        raise BadInputError("The backup is from a newer SitePortal. Upgrade this one first.")
    if loader.applied_migrations.keys() - applied:
        with connection.schema_editor() as editor:
            for table in connection.introspection.table_names():
                editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})
    newest = dict(sorted(applied))
    MigrationExecutor(connection).migrate(list(newest.items()))
    return backup.tables(loader, applied)


def _load(members: Iterator[tuple[str, IO[bytes]]], tables: dict[str, Any]) -> dict[str, int]:
    counts, names = {"rows": 0, "files": 0}, [model._meta.db_table for model in tables.values()]
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        for statement in connection.ops.sql_flush(no_style(), names):
            cursor.execute(statement)
    for name, content in members:
        kind, *parts = PurePosixPath(name).parts
        if ".." in parts:
            raise BadInputError(f"The backup holds a file from outside the portal: {name}")
        if f"{kind}/" == backup.ROWS:
            rows.insert(tables[parts[0]], lines := gzip.decompress(content.read()))
            counts["rows"] += lines.count(b"\n")
        elif f"{kind}/" == backup.FILES:
            with Place("/".join(parts)).draft() as path, path.open("wb") as file:
                shutil.copyfileobj(content, file)
            counts["files"] += 1
        else:
            (path := settings.DATA_DIR.joinpath(*parts)).parent.mkdir(exist_ok=True)
            path.write_bytes(content.read())
    return counts
