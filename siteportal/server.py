"""Daphne, made safe for large files.

As it comes, Daphne stores and parses a whole request before Django can refuse it, and queues a
whole reply however slowly the client reads.
"""

import asyncio
import gc
import json
from contextlib import suppress
from typing import Any

from daphne.server import Server  # first: it installs Twisted's reactor

# isort: split
from autobahn.exception import Disconnected
from daphne import http_protocol
from django.conf import settings

from siteportal.asgi import application

_LINGER_S = 2


class BoundedRequest(http_protocol.WebRequest):
    """Refuses a body past the limit as it arrives, and knows when its client is behind."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs, parsePOSTFormSubmission=False)
        self.received = 0
        self.refused = False
        self.writable = asyncio.Event()
        self.writable.set()

    def gotLength(self, length: int | None) -> None:  # noqa: N802
        super().gotLength(length)
        if (length or 0) > settings.CHUNK_BYTES:
            self.requestHeaders.removeHeader(b"Expect")
            self._refuse()

    def handleContentChunk(self, data: bytes) -> None:  # noqa: N802
        self.received += len(data)
        if self.received > settings.CHUNK_BYTES:
            self._refuse()
        if not self.refused:
            super().handleContentChunk(data)

    def process(self) -> None:
        if not self.refused:
            super().process()

    def _refuse(self) -> None:
        if self.refused:
            return
        self.refused = True
        limit = f"A request may hold {settings.CHUNK_BYTES // 2**20} MiB. Upload files in chunks."
        body = json.dumps({"detail": limit}).encode()
        transport = self.channel.transport
        transport.write(
            b"HTTP/1.1 413 Content Too Large\r\nConnection: close\r\n"
            b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
        )
        # Closing at once would reset the connection before a client still sending reads this.
        asyncio.get_running_loop().call_later(_LINGER_S, transport.abortConnection)

    def pauseProducing(self) -> None:  # noqa: N802
        self.writable.clear()

    def resumeProducing(self) -> None:  # noqa: N802
        self.writable.set()

    stopProducing = resumeProducing  # noqa: N815

    def finish(self) -> None:
        if self.producer:
            self.unregisterProducer()
        super().finish()


class PatientServer(Server):
    """Sends the next part of a reply only when the client has taken the last."""

    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        if isinstance(protocol, BoundedRequest) and message.get("more_body") and protocol.channel:
            if not protocol.producer:
                protocol.registerProducer(protocol, streaming=True)
            await protocol.writable.wait()
        with suppress(Disconnected):  # a socket that is closing: its consumer will be told so
            await super().handle_reply(protocol, message)


def serve(endpoint: str) -> None:
    http_protocol.WebRequest = BoundedRequest  # Daphne has no setting for its request class
    gc.freeze()  # or now and then a request waits 0.2 s while all that was imported is searched
    PatientServer(application, [endpoint], request_buffer_size=2**18, server_name="").run()
