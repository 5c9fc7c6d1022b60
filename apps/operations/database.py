"""Makes the database ready, unless it is plainly the wrong one."""

from contextlib import suppress

from django.apps import apps
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from apps.accounts.models import User
from apps.files.errors import StoreDownError
from apps.files.places import PROJECTS, store
from apps.operations import identity
from ml.errors import BadInputError


def prepare() -> None:
    check_is_ours()
    if not has_people() and has_files():
        raise BadInputError(
            "The database is empty, but the file store is not: a new portal would write over "
            "those files. Point it at their database, or restore a backup into an empty store."
        )
    call_command("migrate", verbosity=0)
    identity.check_store()
    identity.adopt()


def check_settings() -> None:
    """That they name this portal's key and its store, if that answers."""
    if is_migrated():
        identity.check_key()
        with suppress(StoreDownError):
            identity.check_store()


def check_is_ours() -> None:
    tables = connection.introspection.table_names()
    prefixes = ("django_", *(f"{app.label}_" for app in apps.get_app_configs()))
    if User._meta.db_table not in tables and any(not x.startswith(prefixes) for x in tables):
        raise BadInputError(
            "DATABASE_URL names another program's database. Change it, or unset it."
        )


def has_people() -> bool:
    return User._meta.db_table in connection.introspection.table_names() and User.objects.exists()


def has_files() -> bool:
    store().make()
    return any(PROJECTS.files())


def is_migrated() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())
