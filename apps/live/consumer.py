"""A project's events, for a browser that is logged in."""

import asyncio
from types import SimpleNamespace
from typing import Any
from urllib.parse import parse_qs

from asgiref.sync import sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.contrib.auth import get_user

from apps.accounts.models import User
from apps.live import presence
from apps.live.tail import Listener, Message, tail
from apps.projects import tenancy
from apps.projects.models import Project

PULSE_S = 5
FORBIDDEN = 4403
_ELSEWHERE = {"kind": "alert", "data": {}}


class LiveConsumer(AsyncJsonWebsocketConsumer):
    """Connect with `?after=N` to be sent every event after number N first.

    With `all=1`, a change to an alert in another of the person's projects is told too, unnumbered.
    """

    pulse: asyncio.Task[None] | None = None
    is_armed = False

    async def connect(self) -> None:
        self.query = parse_qs(self.scope["query_string"].decode())
        self.listeners: dict[int, Listener] = {}
        if not (projects := await self._projects()):
            await self.close()
            return
        await self.accept()
        after = self.query.get("after", [""])[0][:18]
        start = int(after) if after.isdecimal() else projects[0].last_event
        self.listeners[projects[0].pk] = Listener(projects[0].pk, start, self.send_json)
        self.pulse = asyncio.create_task(self._pulse(projects))

    async def disconnect(self, code: int) -> None:
        if self.pulse:
            self.pulse.cancel()
            self._listen([])
            await sync_to_async(presence.note)(self.scope["user"].pk, id(self), None)

    async def receive(self, text_data: str | None = None, *args: Any, **kwargs: Any) -> None:
        """All that a browser says is whether it can sound."""
        self.is_armed = text_data == '{"armed":true}'

    async def _pulse(self, projects: list[Project]) -> None:
        """Shows the browser that the line is alive, for as long as its owner may still listen."""
        while projects:
            if self._listen(projects):  # an alert may have come since the page was made
                await self.send_json(_ELSEWHERE)
            if "all" in self.query:
                await sync_to_async(presence.note)(self.scope["user"].pk, id(self), self.is_armed)
            await asyncio.sleep(PULSE_S)
            if projects := await self._projects():
                await self.send_json({"kind": "pulse"})
        self._listen([])
        await self.close(FORBIDDEN)

    def _listen(self, projects: list[Project]) -> bool:
        """To these and no others. Returns whether another project has been added."""
        before = self.listeners
        self.listeners = {
            each.pk: before.get(each.pk) or Listener(each.pk, each.last_event, self._from_elsewhere)
            for each in projects
        }
        tail.listeners -= set(before.values())
        for listener in self.listeners.values():
            tail.add(listener)
        return bool(self.listeners.keys() - before.keys())

    async def _from_elsewhere(self, event: Message) -> None:
        if event["kind"] in ("alert", "reset"):
            await self.send_json(_ELSEWHERE)

    @sync_to_async
    def _projects(self) -> list[Project]:
        """The one in the path first. None, if it is not this person's."""
        session = self.scope["session"]
        user = get_user(SimpleNamespace(session=session.__class__(session.session_key)))  # type: ignore[arg-type]
        theirs = tenancy.projects_of(user) if isinstance(user, User) else []
        place = self.scope["url_route"]["kwargs"]
        here = [each for each in theirs if each.path == (place["org"], place["project"])]
        return here + [each for each in theirs if here and "all" in self.query and each != here[0]]


class NoSuchSocket(AsyncJsonWebsocketConsumer):
    async def connect(self) -> None:
        await self.close()
