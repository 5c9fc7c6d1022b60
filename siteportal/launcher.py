"""`siteportal up`: the whole embedded portal."""

import os
import re
import signal
import socket
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import django
from click import ClickException
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured, ValidationError
from django.db import connection
from filelock import FileLock, Timeout

from apps.files.errors import outage
from siteportal import address as addresses
from siteportal import certificates, datadir, logs, supervisor
from siteportal.address import Address


def up(folder: Path, address: Address, cert: Path | None, key: Path | None, demo: bool) -> None:
    with plain_errors():
        datadir.prepare(folder)
        with FileLock(folder / datadir.LOCK, timeout=0):
            addresses.check_free(address)
            if address.url.startswith("https") and not cert:
                cert, authority = certificates.issue(folder / "tls", address.hosts)
                os.environ["SITEPORTAL_OWN_AUTHORITY"] = str(authority)
            endpoint = addresses.endpoint(address, cert, key)
            (folder / "public-url").write_text(address.url)
            (folder / "hosts").write_text("\n".join(address.hosts))
            load_django(folder)
            greeting = f"SitePortal is ready at {settings.PUBLIC_URL}\nIts data is in {folder}"
            _supervise(address, endpoint, greeting + set_up(demo))


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except Timeout as error:
        folder = Path(error.lock_file).parent
        raise ClickException(f"A portal is already running on {folder}.") from None
    except PermissionError as error:
        raise ClickException(f"Cannot write to {error.filename}. Try --data-dir.") from error
    except ValidationError as error:
        raise ClickException(" ".join(error.messages)) from error
    except (OSError, django.db.Error, ImproperlyConfigured) as error:
        raise ClickException(logs.without_secrets(f"{outage(error)} {error}".strip())) from error


def set_up(demo: bool) -> str:
    """Returns what to tell the operator."""
    from apps.operations import database

    if datadir.is_cluster() and _is_left_behind(settings.DATA_DIR):
        raise ClickException(
            f"DATABASE_URL is set, but {settings.DATA_DIR} holds an embedded portal. Unset it, or "
            "bring that portal over with `siteportal move`."
        )
    database.prepare()
    return _first_start(demo)


def _is_left_behind(folder: Path) -> bool:
    return (folder / datadir.DATABASE).exists() and not (folder / datadir.MOVED).exists()


def load_django(folder: Path) -> None:
    os.environ["SITEPORTAL_DATA_DIR"] = str(folder)
    os.environ["DJANGO_SETTINGS_MODULE"] = "siteportal.settings"
    if not (os.environ.get("SITEPORTAL_SECRET_KEY") or datadir.remembered(folder, "secret-key")):
        raise ClickException("Set SITEPORTAL_SECRET_KEY, to the same for every process.")
    import siteportal.celery  # noqa: F401  (where jobs are sent)

    try:
        import_module("siteportal.settings")
    except ValueError as error:  # whose text may be part of a password
        lines = [each.line or "" for each in traceback.extract_tb(error.__traceback__)]
        names = re.findall(r"SITEPORTAL_\w+|DATABASE_URL", " ".join(lines)) or ["A setting"]
        raise ClickException(
            f"{names[0]} is not written as docs/settings.md says. In an address, percent-encode "
            "the password."
        ) from None
    django.setup()


def _first_start(demo: bool) -> str:
    """Create the owner from the environment, or say how to."""
    from apps.overview import first_start

    email = os.environ.pop("SITEPORTAL_ADMIN_EMAIL", "")
    password = os.environ.pop("SITEPORTAL_ADMIN_PASSWORD", "")
    if not first_start.is_due():
        return ""
    if not (email or password):
        return f"\nCreate the owner's account with this one-time link:\n{first_start.link(demo)}"
    if not (email and password):
        raise ClickException("Set both SITEPORTAL_ADMIN_EMAIL and SITEPORTAL_ADMIN_PASSWORD.")
    try:
        first_start.create_owner(email, password, demo)
    except ValidationError as error:
        raise ClickException(f"Cannot create the owner: {' '.join(error.messages)}") from error
    return f"\nLog in as {email}"


def _supervise(address: Address, endpoint: str, greeting: str) -> None:
    connection.close()
    stopping = supervisor.stop_signal(signal.SIGHUP)
    children = [
        supervisor.Child("web", endpoint),
        supervisor.Child("worker", "live"),
        supervisor.Child("worker", "analysis"),
        supervisor.Child("worker", "training"),
        supervisor.Child("watcher"),
        supervisor.Child("courier"),
    ]
    for child in children:
        child.start()
    try:
        while not stopping.wait(0.2):
            if greeting and _is_listening(address):
                print(greeting, flush=True)
                greeting = ""
            if greeting and any(child.process.poll() is not None for child in children):
                raise ClickException("The portal could not start. The cause is printed above.")
            for child in children:
                child.revive()
    finally:
        supervisor.stop(children)


def _is_listening(address: Address) -> bool:
    host = "127.0.0.1" if address.bind == "0.0.0.0" else address.bind
    with socket.socket() as probe:
        return probe.connect_ex((host, address.port)) == 0
