"""The whole installation as one encrypted file, made while it runs.

Rows are as they stood at one moment. Files are read afterwards, and none is deleted meanwhile.
"""

import gzip
import io
import json
import tarfile
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import IO, Any

from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from apps.files.models import Hold
from apps.files.places import PROJECTS
from apps.jobs.repeating import repeat
from apps.operations import database, rows, vault
from apps.uptime.models import Portal

ABOUT, ROWS, FILES, KEYS = "about.json", "rows/", "files/", "keys/"
_PASSING = ("jobs.process", "files.hold")  # true only of the running installation
_HELD_S = 120
PATIENT_TRIES = 8  # of each call to the store: among a million files, some will fail twice


def write(file: IO[bytes], passphrase: str) -> dict[str, int]:
    """Returns how many rows and files it holds, and how many files were listed."""
    settings.S3_TRIES = PATIENT_TRIES
    counts = {"rows": 0, "files": 0, "listed": 0}
    with _nothing_deleted(), vault.writing(file, passphrase) as archive:
        with _one_moment():
            loader = MigrationLoader(connection)
            applied = [key for key in loader.applied_migrations if key in loader.graph.nodes]
            about = {
                "version": version("siteportal"),
                "made_ts": time.time(),
                "migrations": applied,
                "counters": rows.counters(),
                "secret_key": settings.SECRET_KEY,
            }
            _add(archive, ABOUT, json.dumps(about).encode())
            for label, model in tables(loader, applied).items():
                names = [field.attname for field in rows.fields_of(model)]
                for number, lines in enumerate(rows.written(model._base_manager.all(), names)):
                    _add(archive, f"{ROWS}{label}/{number}.jsonl.gz", gzip.compress(lines, 3))
                    counts["rows"] += lines.count(b"\n")
        for path in (settings.DATA_DIR / "tls").glob("*"):
            _add(archive, f"{KEYS}tls/{path.name}", path.read_bytes())
        for place in PROJECTS.files():
            counts["listed"] += 1  # a large one in a bucket cannot be read while it grows
            with suppress(FileNotFoundError), place.opened() as (size, content):
                _add(archive, FILES + place.key, content, size)
                counts["files"] += 1
    return counts


def note_done() -> None:
    if database.is_migrated():
        Portal.note(backed_up_ts=time.time())


def tables(loader: MigrationLoader, applied: Collection[tuple[str, str]]) -> dict[str, Any]:
    """The models as they were after those migrations, by label."""
    models = loader.project_state(list(applied)).apps.get_models(include_auto_created=True)
    return {m._meta.label_lower: m for m in models if m._meta.label_lower not in _PASSING}


def _add(archive: tarfile.TarFile, name: str, content: bytes | IO[bytes], size: int = 0) -> None:
    member = tarfile.TarInfo(name)
    member.size = len(content) if isinstance(content, bytes) else size
    archive.addfile(member, io.BytesIO(content) if isinstance(content, bytes) else content)


@contextmanager
def _nothing_deleted() -> Iterator[None]:
    hold = Hold.objects.filter(pk=Hold.objects.create(until_ts=time.time() + _HELD_S).pk)
    renewing = repeat(lambda: hold.update(until_ts=time.time() + _HELD_S), _HELD_S / 10)
    try:
        yield
    finally:
        renewing.set()
        hold.delete()


@contextmanager
def _one_moment() -> Iterator[None]:
    """Django's own transaction would keep writers out."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        else:
            cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")
