"""A project's events, for a browser that is logged in or a script with a token."""

import asyncio
import time
import uuid
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs

from asgiref.sync import sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django import db
from django.conf import settings
from django.http import parse_cookie
from django.http.request import split_domain_port, validate_host

from apps.accounts import secrets
from apps.live import audience, presence
from apps.live.tail import Listener, Message, tail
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
    open: set[LiveConsumer] = set()

    async def connect(self) -> None:
        self.query = parse_qs(self.scope["query_string"].decode())
        self.listeners: dict[int, Listener] = {}
        self.shown, self.number = _shown(self.scope), uuid.uuid4().int
        if not (projects := await self._projects()):
            await self.close()
            return
        await self.accept()
        self.open.add(self)
        after = self.query.get("after", [""])[0][:18]
        start = int(after) if after.isdecimal() else projects[0].last_event
        self.listeners[projects[0].pk] = Listener(projects[0].pk, start, self.send_json)
        self.pulse = asyncio.create_task(self._pulse(projects))

    async def disconnect(self, code: int) -> None:
        if self.pulse:
            self.pulse.cancel()
            self._listen([])
            self.open.discard(self)
            await sync_to_async(presence.note)(self.user_id, self.number, None)

    async def receive(self, text_data: str | None = None, *args: Any, **kwargs: Any) -> None:
        """All that a browser says is whether it can sound."""
        self.is_armed = text_data == '{"armed":true}'

    async def _pulse(self, projects: list[Project]) -> None:
        """Shows the browser that the line is alive, for as long as its owner may still listen."""
        while projects:
            if self._listen(projects):  # an alert may have come since the page was made
                await self.send_json(_ELSEWHERE)
            if "all" in self.query:
                await sync_to_async(presence.note)(self.user_id, self.number, self.is_armed)
            await asyncio.sleep(PULSE_S - time.monotonic() % PULSE_S)  # all sockets together
            with suppress(db.Error):  # with no pulse, the browser says that it is cut off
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
        tail.listeners -= set(before.values()) - set(self.listeners.values())
        for listener in self.listeners.values():
            tail.add(listener)
        return bool(self.listeners.keys() - before.keys())

    async def _from_elsewhere(self, event: Message) -> None:
        if event["kind"] in ("alert", "reset"):
            await self.send_json(_ELSEWHERE)

    async def _projects(self) -> list[Project]:
        """The one in the path first. None, if it is not this person's."""
        if not (self.shown and (holder := await audience.holder_of(self.shown))):
            return []
        self.user_id, theirs = holder.user_id, holder.projects
        place = self.scope["url_route"]["kwargs"]
        here = [each for each in theirs if each.path == (place["org"], place["project"])]
        return here + [each for each in theirs if here and "all" in self.query and each != here[0]]


def _shown(scope: Any) -> audience.Pass | None:
    """A browser sends its cookie for any site's page, so a cookie counts only from the portal's."""
    headers = {name.decode(): value.decode("latin-1") for name, value in scope["headers"]}
    scheme, _, secret = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return audience.Pass(token_digest=secrets.digest(secret.strip()))
    origin, host = headers.get("origin", ""), headers.get("host", "")
    is_ours = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    own = f"{'https' if settings.SESSION_COOKIE_SECURE else 'http'}://{host}"
    key = parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME, "")
    is_from_here = origin == settings.PUBLIC_URL or (is_ours and origin == own)
    return audience.Pass(key) if is_from_here and key.isalnum() else None


class NoSuchSocket(AsyncJsonWebsocketConsumer):
    async def connect(self) -> None:
        await self.close()
