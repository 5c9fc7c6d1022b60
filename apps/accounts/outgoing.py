"""Holds any library's connections to the address policy and a time limit.

Python announces each `connect` with the address that it is about to use. Checking there covers
redirects, and names whose address changes, whichever library opens the socket.
"""

import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from apps.accounts import addresses
from apps.accounts.models import Organisation
from ml.errors import BadInputError


@dataclass
class Watch:
    organisation: Organisation | None  # None for an address that the operator gave
    refusal: str = ""
    is_late: bool = False
    was_connected: bool = False  # when it was cut off
    sockets: list[socket.socket] = field(default_factory=list)

    def admit(self, opened: socket.socket, address: Any) -> None:
        if self.is_late:
            raise TimeoutError
        try:
            if self.organisation:
                addresses.check(self.organisation, address[0])
        except BadInputError as error:
            self.refusal = str(error)
            raise PermissionError(self.refusal) from None
        self.refusal = ""
        self.sockets.append(opened.dup())  # TLS takes the first one over

    def cut(self, is_late: bool = True) -> None:
        self.is_late |= is_late
        for each in list(self.sockets):
            with suppress(OSError):
                self.was_connected |= bool(each.getpeername())
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)


_watch: ContextVar[Watch | None] = ContextVar("watch", default=None)


@contextmanager
def watched(watch: Watch, within_s: float) -> Iterator[None]:
    """For what this thread opens. A library's own timeout starts again with each byte."""
    _listen()
    token, timer = _watch.set(watch), threading.Timer(within_s, watch.cut)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        _watch.reset(token)
        watch.cut(is_late=False)
        for each in watch.sockets:
            each.close()


@cache
def _listen() -> None:
    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "socket.connect" and (watch := _watch.get()):
            watch.admit(*arguments)

    sys.addaudithook(hear)
