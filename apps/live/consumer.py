"""A project's events, for a browser that is logged in."""

import asyncio
from typing import Any
from urllib.parse import parse_qs

from channels.auth import get_user
from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer

from apps.live.tail import Listener, tail
from apps.projects import tenancy
from apps.projects.models import Project

PULSE_S = 5
FORBIDDEN = 4403


class LiveConsumer(AsyncJsonWebsocketConsumer):
    """Connect with `?after=N` to be sent every event after number N first."""

    listener: Listener | None = None

    async def connect(self) -> None:
        if not (project := await self._project()):
            await self.close()
            return
        await self.accept()
        after = parse_qs(self.scope["query_string"].decode()).get("after", [""])[0][:18]
        start = int(after) if after.isdecimal() else project.last_event
        self.listener = Listener(project.pk, start, self.send_json)
        tail.add(self.listener)
        self.pulse = asyncio.create_task(self._pulse(self.listener))

    async def disconnect(self, code: int) -> None:
        if self.listener:
            tail.listeners.discard(self.listener)
            self.pulse.cancel()

    async def receive(self, *args: Any, **kwargs: Any) -> None:
        """A browser has nothing to say here."""

    async def _pulse(self, listener: Listener) -> None:
        """Shows the browser that the line is alive, for as long as its owner may still listen."""
        await asyncio.sleep(PULSE_S)
        while await self._project():
            await self.send_json({"kind": "pulse"})
            await asyncio.sleep(PULSE_S)
        tail.listeners.discard(listener)
        await self.close(FORBIDDEN)

    async def _project(self) -> Project | None:
        session = self.scope["session"]
        user = await get_user({"session": session.__class__(session.session_key)})
        if not user.is_authenticated:
            return None
        place = self.scope["url_route"]["kwargs"]
        found = await database_sync_to_async(tenancy.standing)(user, place["org"], place["project"])
        return found.project if found else None


class NoSuchSocket(AsyncJsonWebsocketConsumer):
    async def connect(self) -> None:
        await self.close()
