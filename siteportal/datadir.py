"""The one folder that holds an installation: database, files, queue and keys."""

import os
import secrets
from pathlib import Path

DEFAULT = "siteportal-data"
DATABASE, LOCK, MOVED = "portal.sqlite3", "running.lock", "moved"


def chosen() -> Path:
    return Path(os.environ.get("SITEPORTAL_DATA_DIR", DEFAULT)).resolve()


def is_cluster() -> bool:
    return bool(os.environ.get("DATABASE_URL"))


def prepare(folder: Path, makes_key: bool = True) -> None:
    """Make the folder and its secret key, readable by this user alone."""
    os.umask(0o077)
    (folder / "queue").mkdir(parents=True, exist_ok=True)
    if makes_key and not remembered(folder, "secret-key"):
        (folder / "secret-key").write_text(secrets.token_urlsafe(48))


def remembered(folder: Path, name: str) -> str:
    path = folder / name
    return path.read_text().strip() if path.exists() else ""
