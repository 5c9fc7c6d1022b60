"""What can be wrong with an installation, each with its mend. For the health page and `doctor`."""

import hashlib
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from importlib.metadata import version

from allauth.mfa.models import Authenticator
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import connection
from django.template.defaultfilters import filesizeformat
from django.utils import timezone
from django_scopes import scopes_disabled

from apps.accounts.adapter import SecondFactorAdapter
from apps.alerts import reach
from apps.alerts.models import Channel
from apps.cameras import links
from apps.cameras.models import Camera
from apps.files import room
from apps.files.places import Place, store
from apps.inspections.models import Report
from apps.inspections.reports import certificates
from apps.jobs import processes
from apps.jobs.models import Job
from apps.live import bell
from apps.operations import database
from apps.uptime.models import Portal
from ml import devices
from ml.errors import BadInputError

_BACKUP_EVERY_S, _MOST_SKEW_S = 7 * 86400, 2


@dataclass(frozen=True)
class Finding:
    fault: str
    mend: str
    is_advice: bool = False


Check = Callable[[], Iterator[Finding]]


def ask_database() -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")


def ask_redis() -> None:
    if settings.REDIS_URL:
        bell.client().ping()


def ask_store() -> None:
    store().check()


def examine(is_thorough: bool = False) -> dict[str, list[Finding]]:
    """By what was checked. If thorough, this machine and every signed report are checked too."""
    checks: dict[str, Check] = {"Database": _database, "File store": _store, "Disk": _disk}
    checks |= {"Redis": _redis} if settings.REDIS_URL else {}
    checks |= {"This machine": _machine} if is_thorough else {}
    with scopes_disabled():
        found = {name: list(check()) for name, check in checks.items()}
        if not found["Database"]:
            checks = {
                "Settings": _settings,
                "Processes": _processes,
                "Work": _work,
                "Keys": _keys,
                "Backup": _backup,
            }
            checks |= (
                {"Signed reports": _reports} if is_thorough and not found["File store"] else {}
            )
            found |= {name: list(check()) for name, check in checks.items()}
    return found


def _failing(what: str, attempt: Callable[[], object], mend: str) -> list[Finding]:
    try:
        attempt()
    except Exception as error:
        return [Finding(f"{what}: {str(error).strip().partition('\n')[0]}", mend)]
    return []


def _database() -> Iterator[Finding]:
    mend = "Start PostgreSQL, and check DATABASE_URL." if settings.DATABASE_URL else "Restore it."
    if faults := _failing("It cannot be read", ask_database, mend):
        yield from faults
    elif not database.is_migrated():
        yield Finding("Its tables are missing or out of date.", "Run `siteportal setup`.")


def _redis() -> Iterator[Finding]:
    mend = "Start it, and check REDIS_URL. Until then work and alerts go on, a little slower."
    yield from _failing("It does not answer", ask_redis, mend)


def _store() -> Iterator[Finding]:
    def write_and_erase() -> None:
        (probe := Place(f"probe-{uuid.uuid4()}")).write(b"probe", is_durable=False)
        store().erase(probe.key)

    mend = "Start the store, make the bucket, and check SITEPORTAL_S3_URL and its key's rights."
    mend = mend if settings.S3_URL else f"Make room in {settings.MEDIA_ROOT}, and check its owner."
    yield from _failing("It cannot be written to", write_and_erase, mend)


def _disk() -> Iterator[Finding]:
    if room.is_low():
        refused = "" if settings.S3_URL or room.takes(0) else " Uploads are refused."
        yield Finding(
            f"{filesizeformat(room.free_bytes())} is left.{refused}",
            "Free some room, or have managers set retention rules.",
            is_advice=room.takes(0),
        )


def _machine() -> Iterator[Finding]:
    if settings.DATA_DIR.stat().st_mode & 0o077:
        yield Finding(
            "Others can open the data folder.", f"Run `chmod 700 {settings.DATA_DIR}`.", True
        )
    if problem := devices.problem():
        yield Finding("Its GPU is not used.", problem, is_advice=True)


def _processes() -> Iterator[Finding]:
    alive = list(processes.alive())
    if not alive:
        yield Finding("None is running.", "Start the portal: `siteportal up`, or each `serve`.")
        return
    for role in sorted({"web", "watcher", "courier"} - {each.role for each in alive}):
        yield Finding(
            f"No {role} is running.", f"Start `siteportal serve {role}`, and read its log."
        )
    served = {queue for each in alive for queue in each.queues.split(",")}
    for queue in sorted(set(Job.Queue.values) - served):
        start = f"Start `siteportal serve worker --queue {queue}`."
        yield Finding(f"No worker serves the {queue} queue.", start)
    for each in alive:
        who = f"The {each.role} on {each.host}"
        if each.version != version("siteportal"):
            yield Finding(f"{who} is version {each.version}.", "Upgrade and restart all together.")
        if each.seen_ts > time.time() + _MOST_SKEW_S:
            yield Finding(f"{who} has a clock that is ahead.", "Set every machine's clock by NTP.")
        if each.is_disk_low and not room.is_low():
            left = filesizeformat(each.free_bytes)
            yield Finding(f"{who} has {left} of disk left.", "Free some room there.", True)


def _work() -> Iterator[Finding]:
    if reach.is_stalled():
        yield Finding("Alerts are not going out.", "Restart the courier, and read its log.")
    if count := sum(each.state == Camera.State.NO_WATCHER for each in Camera.objects.all()):
        yield Finding(f"Cameras with no watcher: {count}.", "Start another watcher.")
    waiting = Job.objects.filter(state=Job.State.QUEUED, queue=Job.Queue.LIVE)
    if count := waiting.filter(created_at__lt=timezone.now() - timedelta(seconds=30)).count():
        mend = "Start another `siteportal serve worker --queue live`."
        yield Finding(f"Live jobs that have waited over 30 s: {count}.", mend)
    lately = Job.objects.filter(finished_at__gt=timezone.now() - timedelta(days=7))
    if count := lately.filter(state=Job.State.FAILED, attempts__gte=3).count():
        mend = "Give the workers more memory. A manager can then try each again."
        yield Finding(f"Jobs set aside this week for killing their worker: {count}.", mend, True)


def _settings() -> Iterator[Finding]:
    try:
        database.check_settings()
    except BadInputError as error:
        fault, _, mend = str(error).partition(". ")
        yield Finding(f"{fault}.", mend)


def _keys() -> Iterator[Finding]:
    try:
        for each in Authenticator.objects.filter(type=Authenticator.Type.TOTP):
            SecondFactorAdapter().decrypt(each.data["secret"])
        for camera in Camera.objects.exclude(sealed=""):
            links.unsealed(camera.sealed)
        for channel in Channel.objects.all():
            _ = channel.settings
        if report := Report.objects.order_by("pk").last():
            certificates.key_of(report.certificate)
    except BadInputError, ValidationError:
        yield Finding(
            "Some secrets were stored under another secret key.",
            "Set SITEPORTAL_SECRET_KEY to the old one, or set those cameras and logins up again.",
        )


def _backup() -> Iterator[Finding]:
    if time.time() - (Portal.one().backed_up_ts or 0) > _BACKUP_EVERY_S:
        yield Finding(
            "None has been made in the last week.", "Run `siteportal backup FILE` each day.", True
        )


def _reports() -> Iterator[Finding]:
    for report in Report.objects.exclude(sha256="").select_related("project").defer("content"):
        pdf = report.path.read() if report.path.exists() else b""
        if hashlib.sha256(pdf).hexdigest() != report.sha256:
            state = "has been changed" if pdf else "is missing"
            yield Finding(f"{report.path.key} {state}.", "Put it back from a backup or an export.")
