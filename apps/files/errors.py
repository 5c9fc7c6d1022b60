"""What a store raises, besides FileNotFoundError."""

import errno
import sqlite3

import psycopg2.errors

_FULL = "The disk is full."
_SQLITE = {
    sqlite3.SQLITE_FULL: _FULL,
    sqlite3.SQLITE_BUSY: "The database is busy.",
    **dict.fromkeys(
        (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN), "The disk is full or failing."
    ),
}


class StoreDownError(OSError):
    """The bucket does not answer, or refuses."""


class GapError(Exception):
    """What is stored of a file ends before the place that was to be added to."""


def outage(error: BaseException | None) -> str:
    """If this error, or one behind it, is no fault of the work itself: what is wrong."""
    while error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            return _FULL
        if isinstance(error, StoreDownError):
            return "The file store does not answer."
        if isinstance(error, sqlite3.Error):
            return _SQLITE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, "")
        if isinstance(error, psycopg2.errors.LockNotAvailable):
            return _SQLITE[sqlite3.SQLITE_BUSY]
        if isinstance(error, psycopg2.OperationalError | psycopg2.InterfaceError):
            return "The database does not answer, or its disk is full."
        error = error.__cause__ or error.__context__
    return ""
