"""A camera's full address. Any part of it may hold a password, so all of it is kept encrypted."""

import re
from dataclasses import astuple, dataclass, field, replace
from urllib.parse import quote, unquote, urlsplit

from django.core.exceptions import ValidationError

from apps.accounts import sealing

PORTS = {"rtsp": 554, "rtsps": 322, "http": 80, "https": 443}
EXAMPLE = "rtsp://192.168.1.64:554/stream1"
LOOP, LOOP_ADDRESS = "loop", "Simulated, in a loop"  # the demo's: no address can name this scheme
_SEALED = "camera address"
_LONGEST_LOGIN = 120  # FFmpeg cuts off a longer one, once it is escaped
# The last @ ends a login, since people paste passwords with @, # and / in them unescaped.
_PARTS = re.compile(
    r"(?P<scheme>[a-z]+)://(?:(?P<login>.*)@(?=[\w.:\[\]-]+(?:[/?]|$)))?(?P<rest>.*)", re.I
)
# As in http://camera:88/stream?user=admin&pwd=p@ss
_AT_IN_THE_PATH = re.compile(
    r"(?P<scheme>[a-z]+)://(?:(?P<login>[^/]*)@)?(?P<rest>[\w.\[\]-]+(?::\d+)?/[^@]*=.*)", re.I
)
_SECRET_IN_PATH = re.compile(r"pass|pwd|token|key|auth|secret", re.I)


@dataclass(frozen=True)
class Link:
    scheme: str
    host: str
    port: int
    path: str = field(repr=False)
    user: str = field(repr=False)
    password: str = field(repr=False)

    @property
    def place(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def shown(self) -> str:
        return f"{self.scheme}://{self.place}"

    @property
    def is_encrypted(self) -> bool:
        return self.scheme.endswith("s")

    def through(self, local_port: int) -> str:
        """For FFmpeg, by way of the relay."""
        return f"{self.scheme.removesuffix('s')}://{self._login}127.0.0.1:{local_port}{self.path}"

    @property
    def _login(self) -> str:
        if not (self.user or self.password):
            return ""
        return f"{quote(self.user, safe='')}:{quote(self.password, safe='')}@"

    def sealed(self) -> str:
        return sealing.seal(_SEALED, astuple(self))


def unsealed(sealed: str) -> Link:
    return Link(*sealing.unseal(_SEALED, sealed))


def readings(address: str, user: str = "", password: str = "") -> list[Link]:
    """What it can mean: a % in a pasted login may be an escape, or just a % in the password."""
    parts = _AT_IN_THE_PATH.fullmatch(address.strip()) or _PARTS.fullmatch(address.strip())
    if not parts or parts["scheme"].lower() not in PORTS:
        raise _refused(f"Begin with rtsp:// or http://, as in {EXAMPLE}")
    scheme = parts["scheme"].lower()
    try:
        url = urlsplit(f"//{parts['rest']}", allow_fragments=False)
        host, port = (url.hostname or "").encode("idna").decode(), url.port or PORTS[scheme]
    except ValueError:
        raise _refused(f"The host or the port cannot be read. Write it as in {EXAMPLE}") from None
    if "@" in url.netloc or not re.fullmatch(r"[\w.:-]+", host):
        raise _refused(f"Give the camera's name or number, as in {EXAMPLE}")
    path = quote(url.path + (f"?{url.query}" if url.query else ""), safe="/?&=%:;,+@!$()*[]~")
    pasted_user, _, pasted_password = (parts["login"] or "").partition(":")
    literal = Link(scheme, host, port, path, user or pasted_user, password or pasted_password)
    if len(literal._login) > _LONGEST_LOGIN:
        raise ValidationError({"password": "The user name and password are too long."})
    escaped = replace(
        literal, user=user or unquote(pasted_user), password=password or unquote(pasted_password)
    )
    return list(dict.fromkeys([escaped, literal]))


def without_secrets(address: str) -> str:
    """What a form that was refused may show again."""
    try:
        link = readings(address)[0]
    except ValidationError:
        return ""
    may_hold_one = "@" in link.path or _SECRET_IN_PATH.search(link.path)
    return link.shown + ("" if may_hold_one else link.path)


def _refused(why: str) -> ValidationError:
    return ValidationError({"address": why})
