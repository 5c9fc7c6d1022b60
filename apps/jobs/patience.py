"""For a thread that serves every tenant, and so must not wait long on one."""

from django.db import connection

_WAITS_MS = 250


def give_up_soon() -> None:
    """On PostgreSQL, this thread's transactions fail if their project's turn does not come."""
    if connection.vendor == "postgresql":
        options = dict(connection.settings_dict["OPTIONS"])
        options["options"] += f" -c lock_timeout={_WAITS_MS}"
        connection.settings_dict = connection.settings_dict | {"OPTIONS": options}
        if not connection.in_atomic_block:
            connection.close()
