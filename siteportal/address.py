"""Where the portal listens, and the address that its links use."""

import socket
import ssl
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from click import ClickException

_VIRTUAL = ("br-", "bridge", "docker", "lo", "tun", "utun", "veth", "virbr", "vmnet", "wg")


@dataclass(frozen=True)
class Address:
    bind: str
    port: int
    url: str
    hosts: tuple[str, ...]


def choose(lan: bool, port: int | None, public_url: str | None, bind: str | None) -> Address:
    if not lan:
        if public_url or bind:
            raise ClickException("--public-url and --bind go with --lan.")
        return Address("127.0.0.1", port or 8000, f"http://127.0.0.1:{port or 8000}", ())
    own = [bind] if bind and bind != "0.0.0.0" else _own_addresses()
    if public_url:
        host, named_port = _parse(public_url)
    elif own:
        host, named_port = own[0], port or 8443
    else:
        raise ClickException("This machine is on no network. Connect it, or give --public-url.")
    url = f"https://{host}" if named_port in (None, 443) else f"https://{host}:{named_port}"
    private = [address for address in own if not ip_address(address).is_global]
    hosts = dict.fromkeys([host, *private, "localhost", "127.0.0.1"])
    return Address(bind or "0.0.0.0", port or named_port or 443, url, tuple(hosts))


def check_free(address: Address) -> None:
    try:
        socket.create_server((address.bind, address.port)).close()
    except OSError as error:
        raise ClickException(
            f"Cannot listen on {address.bind}:{address.port}: {error.strerror}. Try --port."
        ) from error


def endpoint(address: Address, certificate: Path | None, key: Path | None) -> str:
    """The same, as Twisted spells it."""
    where = f"port={address.port}:interface={address.bind}:backlog=1024"
    if not certificate:
        return f"tcp:{where}"
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except ssl.SSLError as error:
        raise ClickException(
            "--cert and --key must be a matching certificate and key, as PEM with no passphrase."
        ) from error
    chain, private = (
        str(p.resolve()).replace(":", r"\:") for p in (certificate, key or certificate)
    )
    return f"ssl:{where}:privateKey={private}:certKey={chain}:extraCertChain={chain}"


def _parse(url: str) -> tuple[str, int | None]:
    try:
        parts = urlsplit(url)
        if parts.scheme == "https" and parts.hostname and parts.path in ("", "/"):
            return parts.hostname.encode("idna").decode(), parts.port
    except ValueError:
        pass
    raise ClickException("--public-url must look like https://portal.example:8443, with no path.")


def _own_addresses() -> list[str]:
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    return [
        address.address
        for name, addresses in psutil.net_if_addrs().items()
        if name in up and not name.startswith(_VIRTUAL)
        for address in addresses
        if address.family == socket.AF_INET and not ip_address(address.address).is_link_local
    ]
