"""Which addresses the portal will connect to on an organisation's word."""

import re
import socket
from concurrent.futures import ThreadPoolExecutor
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction

from apps.accounts.models import Organisation, User
from apps.accounts.services import audit
from ml.errors import BadInputError

Address = IPv4Address | IPv6Address

MAX_NETWORKS = 100
_LOOK_UP_S = 3
_PRIVATE = [ip_network(n) for n in ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7")]
_CLOUD_METADATA = ip_network("fd00:ec2::/32")
_HOLD_AN_IPV4 = [ip_network(n) for n in ("::ffff:0:0/96", "64:ff9b::/96")]


def allowed(organisation: Organisation, host: str) -> list[Address]:
    """Where the name leads now. Connect to one of these, never to the name, which may change."""
    addresses = _resolved(host)
    for address in addresses:
        check(organisation, address, host)
    return addresses


def check(organisation: Organisation, address: Address | str, host: str = "") -> None:
    if not is_allowed(organisation, address := ip_address(address)):
        kind = "this computer itself" if _plain(address).is_loopback else "a closed network"
        raise BadInputError(
            f"{host or address} is on {kind}, which the portal may not connect to. "
            "Its operator can allow that network under Operate the portal."
        )


def is_allowed(organisation: Organisation, address: Address) -> bool:
    address = _plain(address)
    granted = map(ip_network, [*settings.ALLOWED_NETWORKS, *organisation.networks])
    if any(address in network for network in granted):
        return True
    if any(address in network for network in _PRIVATE):
        return settings.ALLOW_PRIVATE_NETWORKS and address not in _CLOUD_METADATA
    is_tunnel = isinstance(address, IPv6Address) and (address.sixtofour or address.is_site_local)
    return address.is_global and not (address.is_multicast or address.is_reserved or is_tunnel)


@transaction.atomic
def grant(organisation: Organisation, actor: User, networks: str | list[str]) -> Organisation:
    """In place of earlier grants."""
    listed = re.findall(r"[^\s,;]+", networks) if isinstance(networks, str) else networks
    if len(listed) > MAX_NETWORKS:
        raise ValidationError({"networks": f"Give at most {MAX_NETWORKS} networks."})
    try:
        organisation.networks = sorted({str(ip_network(each)) for each in listed})
    except ValueError as error:
        raise ValidationError({"networks": f"{error}. Write one as 10.20.0.0/16."}) from None
    organisation.save(update_fields=["networks"])
    audit(organisation, actor, "set the allowed networks", ", ".join(organisation.networks))
    return organisation


def _plain(address: Address) -> Address:
    is_wrapped = any(address in network for network in _HOLD_AN_IPV4)
    return IPv4Address(address.packed[-4:]) if is_wrapped else address


def _resolved(host: str) -> list[Address]:
    """The system's look-up has no time limit of its own."""
    pool = ThreadPoolExecutor(1)
    try:
        asked = pool.submit(socket.getaddrinfo, host, None, type=socket.SOCK_STREAM)
        return list(dict.fromkeys(ip_address(each[4][0]) for each in asked.result(_LOOK_UP_S)))
    except OSError, UnicodeError:
        raise BadInputError(f"The name {host} cannot be found. Check its spelling.") from None
    finally:
        pool.shutdown(wait=False)
