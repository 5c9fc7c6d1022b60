"""`siteportal autostart`: has the system start the portal at boot, and again if it dies."""

import getpass
import os
import plistlib
import subprocess
import sys
from pathlib import Path
from typing import Any

from click import ClickException

NAME = "siteportal"
_LABEL = "org.siteportal.portal"


def install(options: dict[str, Any]) -> str:
    if not (options["data_dir"] / "portal.sqlite3").exists():
        raise ClickException(
            f"There is no portal in {options['data_dir']}. Start it once with `siteportal up`, "
            "make the owner's account, and stop it."
        )
    command = [sys.executable, "-P", "-m", "siteportal", "up"]
    for name, value in options.items():
        flag = f"--{name.replace('_', '-')}"
        given = value.resolve() if isinstance(value, Path) else value
        command += [flag] if value is True else [f"{flag}={given}"] if value else []
    settings = {
        name: value
        for name, value in os.environ.items()
        if name.startswith("SITEPORTAL_") and not name.startswith("SITEPORTAL_ADMIN_")
    }
    if sys.platform == "darwin":
        job = {"ProgramArguments": command, "EnvironmentVariables": settings, "KeepAlive": True}
        log = {"StandardErrorPath": str(options["data_dir"].resolve() / "portal.log")}
        _write(plistlib.dumps({"Label": _LABEL, **job, **log}))
        _run("launchctl", "load", "-w", str(_path()))
        return f"It is starting, and will start whenever you log in. See {_path()}"
    _write(_unit(command, settings).encode())
    try:
        if os.geteuid():  # or it would wait for this user to log in
            _run("loginctl", "enable-linger", getpass.getuser())
        for step in (["daemon-reload"], ["enable", NAME], ["restart", NAME]):
            _run(*_systemctl(), *step)
    except ClickException:
        _path().unlink()
        raise
    log_command = f"journalctl {'--user ' * bool(os.geteuid())}-u {NAME}"
    return f"It is starting, and will start at each boot. Its log: {log_command}"


def remove() -> str:
    if not _path().exists():
        return "It was not set to start at boot."
    if sys.platform == "darwin":
        _run("launchctl", "unload", str(_path()))
    else:
        _run(*_systemctl(), "disable", "--now", NAME)
    _path().unlink()
    return "It has stopped, and will no longer start at boot."


def _unit(command: list[str], settings: dict[str, str]) -> str:
    """It never gives up: at boot the network, or the port, may not be there yet."""
    lines = [
        "[Unit]",
        "Description=SitePortal",
        "Wants=network-online.target",
        "After=network-online.target",
        "StartLimitIntervalSec=0",
        "[Service]",
        f"ExecStart={' '.join(_quoted(word).replace('$', '$$') for word in command)}",
        *(f"Environment={_quoted(f'{name}={value}')}" for name, value in settings.items()),
        "Restart=always",
        "RestartSec=5",
        "KillMode=mixed",
        "[Install]",
        f"WantedBy={'default' if os.geteuid() else 'multi-user'}.target",
    ]
    return "\n".join(lines) + "\n"


def _quoted(word: str) -> str:
    escapes = {"\\": "\\\\", '"': '\\"', "%": "%%", "\n": "\\n"}
    return f'"{word.translate(str.maketrans(escapes))}"'


def _path() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library" / "LaunchAgents" / f"{_LABEL}.plist"
    folder = Path.home() / ".config/systemd/user" if os.geteuid() else Path("/etc/systemd/system")
    return folder / f"{NAME}.service"


def _systemctl() -> list[str]:
    return ["systemctl", "--user"] if os.geteuid() else ["systemctl"]


def _write(content: bytes) -> None:
    """For this user alone: the settings may hold a password."""
    _path().parent.mkdir(parents=True, exist_ok=True)
    _path().touch(0o600)
    _path().write_bytes(content)


def _run(*command: str) -> None:
    try:
        subprocess.run(command, check=True, capture_output=True, text=True)
    except FileNotFoundError:
        raise ClickException(f"This needs {command[0]}, which this system lacks.") from None
    except subprocess.CalledProcessError as error:
        raise ClickException(f"`{' '.join(command)}` failed: {error.stderr.strip()}") from None
