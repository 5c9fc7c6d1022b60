"""FFmpeg reaches a camera only through this relay, so that it can be sent nowhere else.

Left to itself it would look the name up again, and follow a redirect to any address. The relay
connects to an address that the policy has just allowed, and spoils each `Location` header.
"""

import re
import socket
import ssl
import threading
from contextlib import suppress
from typing import Self

from apps.accounts import addresses
from apps.accounts.models import Organisation
from apps.cameras.links import Link
from ml.errors import BadInputError

_CONNECT_S = 4
_LOCATION = re.compile(b"\r*".join(bytes([c]) for c in b"location:"), re.I)  # FFmpeg skips any \r
_REDIRECT = re.compile(rb"(RTSP|HTTP)/\d\.\d 3")


class Relay:
    def __init__(self, organisation: Organisation, link: Link) -> None:
        self.organisation, self.link = organisation, link
        self.sockets: list[socket.socket] = []
        self.cause = ""  # what went wrong, if the relay knows better than FFmpeg

    def __enter__(self) -> Self:
        camera = self._connect()
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.sockets += [camera, self.listener]
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self._serve, args=[camera], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.cut("")
        for each in self.sockets:
            each.close()

    def cut(self, cause: str) -> None:
        """From any thread. Whatever waits on the camera stops waiting."""
        self.cause = self.cause or cause
        _shut(*self.sockets)

    def _connect(self) -> socket.socket:
        link, failure = self.link, OSError()
        allowed = addresses.allowed(self.organisation, link.host)[:4]
        for address in allowed:
            try:
                camera = socket.create_connection(
                    (str(address), link.port), _CONNECT_S / len(allowed)
                )
                if link.is_encrypted:
                    camera = ssl.create_default_context().wrap_socket(
                        camera, server_hostname=link.host
                    )
            except OSError as error:
                failure = error
            else:
                camera.settimeout(None)
                return camera
        raise BadInputError(_why_not(link, failure))

    def _serve(self, camera: socket.socket) -> None:
        """HTTP connects a second time, to answer a request for the password."""
        with suppress(OSError):
            self._join(self.listener.accept()[0], camera)
            for _ in range(4):
                self.sockets.append(client := self.listener.accept()[0])
                try:
                    self._join(client, self._connect())
                except BadInputError as error:
                    self.cut(str(error))

    def _join(self, client: socket.socket, camera: socket.socket) -> None:
        self.sockets += [client, camera]
        for ends in ((client, camera, False), (camera, client, True)):
            threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source: socket.socket, sink: socket.socket, is_reply: bool) -> None:
        tail = b""
        with suppress(OSError, ValueError):
            while data := source.recv(2**16):
                if is_reply:
                    if _REDIRECT.match(data):
                        self.cause = "It redirects elsewhere. Enter the address that it leads to."
                    data, tail = without_location(tail, data)
                sink.sendall(data)
        _shut(source, sink)


def without_location(tail: bytes, data: bytes) -> tuple[bytes, bytes]:
    """The data to pass on, and the `tail` for the next call: a word may come in pieces."""
    plain = (tail + data).replace(b"\r", b"")
    if b"location:" in plain.lower():
        data = _LOCATION.sub(lambda found: found[0][:-1] + b"_", tail + data)[len(tail) :]
    return data, plain[-8:]


def _shut(*sockets: socket.socket) -> None:
    for each in sockets:
        with suppress(OSError):
            socket.socket.shutdown(each, socket.SHUT_RDWR)


def _why_not(link: Link, error: OSError) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"The certificate of {link.host} is not trusted: {error.verify_message}."
    if isinstance(error, ssl.SSLError):
        return f"{link.place} does not speak {link.scheme}. Try {link.scheme[:-1]}://"
    if isinstance(error, ConnectionRefusedError):
        return f"{link.place} refused the connection. Check the port, and that streaming is on."
    return f"Nothing answers at {link.place}. Check the address, the power and the network."
