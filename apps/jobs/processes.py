"""Each process says that it is alive. From that come the health page, and who does what."""

import os
import socket
import time
import uuid
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import psutil
from django.db.models import QuerySet

from apps.files import room, scratch
from apps.jobs.models import Process
from apps.jobs.repeating import repeat

BEAT_S, ALIVE_S = 2.5, 10
_FORGOTTEN_S = 3600
_KEY, _STARTED_TS = uuid.uuid4(), time.time()


def alive(role: str = "") -> QuerySet[Process]:
    """The oldest first."""
    rows = Process.objects.filter(seen_ts__gt=time.time() - ALIVE_S)
    return rows.filter(role=role) if role else rows


def is_eldest(role: str) -> bool:
    """For work that one process does, while the others of its kind stand by."""
    return alive(role).values_list("key", flat=True).first() == _KEY


def pulse(role: str, **facts: Callable[[], Any]) -> Callable[[], None]:
    """Returns what to call every `BEAT_S`."""

    def beat() -> None:
        room.tend_ballast()
        now = {name: find() for name, find in facts.items()} | {
            "seen_ts": time.time(),
            "memory_bytes": psutil.Process().memory_info().rss,
            "free_bytes": room.free_bytes(),
            "is_disk_low": room.is_low(),
        }
        if not Process.objects.filter(key=_KEY).update(**now):
            _join(role, now)

    return beat


def keep_beating(role: str, **facts: Callable[[], Any]) -> None:
    repeat(pulse(role, **facts), BEAT_S, at_once=True)


def leave() -> None:
    Process.objects.filter(key=_KEY).delete()


def _join(role: str, facts: dict[str, Any]) -> None:
    """What this one replaces need not be waited for."""
    scratch.clear_abandoned()
    host, pid = socket.gethostname(), os.getpid()
    here = Process.objects.filter(host=host, role=role)
    dead = [each.pk for each in here if each.pid == pid or not psutil.pid_exists(each.pid)]
    Process.objects.filter(pk__in=dead).delete()
    Process.objects.filter(seen_ts__lt=time.time() - _FORGOTTEN_S).delete()
    who = {"key": _KEY, "role": role, "host": host, "pid": pid, "started_ts": _STARTED_TS}
    Process.objects.create(version=version("siteportal"), **who, **facts)
