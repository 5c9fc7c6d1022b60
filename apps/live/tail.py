"""Follows the event table for all of this process's sockets at once.

Replay and live delivery are one path: each listener is simply brought up to the project's number.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from asgiref.sync import sync_to_async
from django.conf import settings
from django_scopes import scopes_disabled

from apps.live import bell
from apps.live.models import Event
from apps.projects.models import Project

POLL_S = 0.05
MAX_REPLAY = 1000
Message = dict[str, Any]

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class Listener:
    project_id: int
    after: int
    send: Callable[[Message], Awaitable[None]]


class Tail:
    def __init__(self) -> None:
        self.listeners: set[Listener] = set()
        self.task: asyncio.Task[None] | None = None
        # Its own thread, so that an alarm never queues behind the sockets' checks of their logins.
        self.reader = ThreadPoolExecutor(1)

    def add(self, listener: Listener) -> None:
        if listener not in self.listeners:
            self.listeners.add(listener)
            bell.has_rung.set()
        if settings.REDIS_URL:
            bell.start_listening()
        if not self.task or self.task.done():
            self.task = asyncio.create_task(self._run())

    async def _run(self) -> None:
        owed = sync_to_async(_owed, thread_sensitive=False, executor=self.reader)
        while self.listeners:
            try:
                for listener, messages in await owed(list(self.listeners)):
                    for message in messages if listener in self.listeners else []:
                        listener.after = message["number"]
                        await listener.send(message)
            except Exception:  # every socket depends on this one task
                logger.exception("Cannot pass events on")
                await asyncio.sleep(1)
            await _news()


async def _news() -> None:
    """While the bell can be heard, the table is read when it rings, and once a second anyway."""
    for _ in range(round(1 / POLL_S)):
        await asyncio.sleep(POLL_S)
        if bell.has_rung.is_set() or not bell.is_heard.is_set():
            break
    bell.has_rung.clear()


@scopes_disabled()
def _owed(listeners: list[Listener]) -> list[tuple[Listener, list[Message]]]:
    by_project = defaultdict(list)
    for listener in listeners:
        by_project[listener.project_id].append(listener)
    owed = []
    for pk, last in Project.objects.filter(pk__in=by_project).values_list("pk", "last_event"):
        if behind := [listener for listener in by_project[pk] if listener.after != last]:
            floor = max(last - MAX_REPLAY, min(listener.after for listener in behind))
            rows = Event.objects.filter(project=pk, number__gt=floor, number__lte=last)
            recent = list(rows.values("number", "kind", "data"))
            owed += [(listener, _since(listener.after, recent, last)) for listener in behind]
    return owed


def _since(after: int, recent: list[Any], last: int) -> list[Message]:
    """The events after a number or, if some are gone, one `reset`: fetch everything afresh."""
    missed = last - after
    if 0 < missed <= len(recent):
        return recent[-missed:]
    return [{"number": last, "kind": "reset", "data": {}}]


tail = Tail()
