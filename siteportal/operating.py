"""The commands that run and look after an installation, embedded or cluster."""

import os
import secrets
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import click

from siteportal import datadir

_PASSPHRASE, _LEAST_PASSPHRASE = "SITEPORTAL_BACKUP_PASSPHRASE", 12
_QUEUES = ["live", "analysis", "training"]

data_dir_option = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path, resolve_path=True),
    default=datadir.chosen,
    help=f"Where the database, files and keys are. Default: ./{datadir.DEFAULT}",
)


@contextmanager
def _opened(folder: Path, may_be_new: bool = False) -> Iterator[None]:
    from siteportal import launcher

    if not (may_be_new or datadir.is_cluster() or (folder / datadir.DATABASE).exists()):
        raise click.ClickException(f"There is no portal in {folder}. Try --data-dir.")
    with launcher.plain_errors():
        datadir.prepare(folder, makes_key=may_be_new and not datadir.is_cluster())
        launcher.load_django(folder)
        yield


@click.command()
@data_dir_option
@click.option("--no-demo", is_flag=True, help="Make no demo project on a first start.")
def setup(data_dir: Path, no_demo: bool) -> None:
    """Migrate the database and, on a first start, make the owner. `up` does this itself."""
    from siteportal import launcher

    with _opened(data_dir, may_be_new=True):
        click.echo(f"The database is ready.{launcher.set_up(demo=not no_demo)}")


@click.command()
@click.argument("role", type=click.Choice(["web", "worker", "watcher", "courier"]))
@data_dir_option
@click.option("--port", type=click.IntRange(1, 65535), default=8000, help="For web. Default: 8000.")
@click.option("--bind", default="127.0.0.1", help="For web. Default: 127.0.0.1.")
@click.option(
    "--queue",
    "queues",
    multiple=True,
    type=click.Choice(_QUEUES),
    help="For a worker. Default: all.",
)
def serve(role: str, data_dir: Path, port: int, bind: str, queues: tuple[str, ...]) -> None:
    """Run one process of a cluster, in the foreground."""
    import django.db

    from siteportal import address, child

    argument = ",".join(each for each in _QUEUES if each in (queues or _QUEUES))
    if role == "web":
        import daphne.server  # noqa: F401  (first: it installs Twisted's reactor)

        address.check_free(listening := address.Address(bind, port, "", ()))
        argument = address.endpoint(listening, None, None)
    with _opened(data_dir):
        from apps.operations import database

        with suppress(django.db.OperationalError):  # each process waits for its database
            database.check_settings()
        child.serve(role, argument)


@click.command()
@data_dir_option
def doctor(data_dir: Path) -> None:
    """Name each fault of this installation, and its mend. The status is 1 if there is one."""
    from siteportal import logs

    with _opened(data_dir):
        from apps.operations import checks

        checked = checks.examine(is_thorough=True)
    for name, findings in checked.items():
        said = [
            f"{'advice' if x.is_advice else 'FAULT':7}{name}: {x.fault}\n{'':7}{x.mend}"
            for x in findings
        ]
        click.echo(logs.without_secrets("\n".join(said)) or f"{'ok':7}{name}")
    sys.exit(any(not each.is_advice for findings in checked.values() for each in findings))


@click.command()
@data_dir_option
def alive(data_dir: Path) -> None:
    """For a container's health check: the status is 0 if a process of this machine is at work."""
    with _opened(data_dir):
        from apps.jobs import processes

        sys.exit(not processes.alive().filter(host=socket.gethostname()).exists())


@click.command()
@click.argument(
    "path", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path), metavar="FILE"
)
@data_dir_option
def backup(path: Path, data_dir: Path) -> None:
    """Write an encrypted backup of the database, files, models and keys, while the portal runs."""
    with _opened(data_dir):
        from apps.operations import backup, database

        if not path.parent.is_dir():
            raise click.ClickException(f"There is no folder {path.parent}.")
        database.check_settings()
        if len(passphrase := _passphrase(is_new=True)) < _LEAST_PASSPHRASE:
            raise click.ClickException(f"A passphrase needs {_LEAST_PASSPHRASE} characters.")
        with _whole_or_not_at_all(path) as file:
            counts = backup.write(file, passphrase)
        backup.note_done()
    click.echo("Backed up {rows:,} rows and {files:,} files.".format(**counts), err=True)
    if left_out := counts["listed"] - counts["files"]:
        click.echo(
            f"Left out, since they are still being uploaded or recorded: {left_out}.", err=True
        )


@click.command()
@click.argument("file", type=click.File("rb"))
@data_dir_option
def restore(file: IO[bytes], data_dir: Path) -> None:
    """Fill an empty installation from a backup."""
    _restore(file, _passphrase(is_new=False), data_dir)


@click.command()
@click.argument(
    "source", type=click.Path(exists=True, file_okay=False, path_type=Path), metavar="FOLDER"
)
@data_dir_option
def move(source: Path, data_dir: Path) -> None:
    """Copy the stopped embedded portal in FOLDER to the cluster that the settings name."""
    from filelock import FileLock

    from siteportal import launcher

    if not datadir.is_cluster():
        raise click.ClickException("Set DATABASE_URL, and the cluster's other settings, first.")
    if not (source / datadir.DATABASE).exists():
        raise click.ClickException(f"There is no portal in {source}.")
    env = os.environ | dict.fromkeys(("DATABASE_URL", "REDIS_URL", "SITEPORTAL_S3_URL"), "")
    env[_PASSPHRASE] = secrets.token_hex()
    command = [sys.executable, "-P", "-m", "siteportal", "backup", "-", "--data-dir", str(source)]
    with launcher.plain_errors(), FileLock(source / datadir.LOCK, timeout=0):
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as sender:
            assert sender.stdout
            if not sender.stdout.peek(1):  # type: ignore[attr-defined]
                sys.exit(1)  # it has said why
            try:
                _restore(sender.stdout, env[_PASSPHRASE], data_dir)
            except BaseException:
                sender.kill()
                raise
        (source / datadir.MOVED).touch()


@click.command("password-link")
@click.argument("email")
@data_dir_option
@click.option("--no-codes", is_flag=True, help="Also turn their two-factor login off.")
def password_link(email: str, data_dir: Path, no_codes: bool) -> None:
    """Print a link with which a person can set a new password."""
    with _opened(data_dir):
        from apps.accounts import services

        click.echo(services.password_link(email, drops_codes=no_codes))


def _restore(file: IO[bytes], passphrase: str, folder: Path) -> None:
    from siteportal import launcher

    given = os.environ.get("SITEPORTAL_SECRET_KEY")
    os.environ["SITEPORTAL_SECRET_KEY"] = given or "not needed until the backup's is known"

    def take_key(key: str) -> None:
        """No key is ever written over."""
        kept = datadir.remembered(folder, "secret-key")
        path = folder / ("secret-key" if kept in ("", key) else "secret-key-of-backup")
        path.write_text(key)
        if (given or kept or key) != key:
            raise click.ClickException(
                "Its secrets are under another key than this installation's. Set "
                f"SITEPORTAL_SECRET_KEY to the one now in {path}, and run this again."
            )

    with launcher.plain_errors():
        datadir.prepare(folder, makes_key=False)
        launcher.load_django(folder)
        from apps.operations import restore

        counts = restore.read(file, passphrase, take_key)
    click.echo("Restored {rows:,} rows and {files:,} files.".format(**counts))
    if datadir.is_cluster() and not given:
        click.echo(
            f"Give every process the key in {folder / 'secret-key'} as SITEPORTAL_SECRET_KEY."
        )


def _passphrase(is_new: bool) -> str:
    return os.environ.get(_PASSPHRASE) or click.prompt(
        f"Passphrase (or set {_PASSPHRASE})", hide_input=True, confirmation_prompt=is_new, err=True
    )


@contextmanager
def _whole_or_not_at_all(path: Path) -> Iterator[IO[bytes]]:
    """An earlier backup of that name stays until the new one is on the disk."""
    if str(path) == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    draft = path.with_name(f"{path.name}.{os.getpid()}.draft")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


COMMANDS = [setup, serve, doctor, alive, backup, restore, move, password_link]
