"""A small certificate authority for one site's network.

Phones give a page the microphone only over HTTPS, and a site has no public name to get a
certificate for. The authority is constrained to private addresses and this machine's names, so a
phone that trusts it cannot be fooled about any other site, even if its key is stolen.
"""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address, ip_network
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.x509.oid import ExtendedKeyUsageOID

from apps.accounts import certifying
from apps.accounts.certifying import Key

_PRIVATE = ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "127.0.0.0/8")
_AUTHORITY_DAYS = 3650
_SERVER_DAYS = 800  # Apple's devices refuse more than 825


def issue(folder: Path, hosts: Sequence[str]) -> tuple[Path, Path]:
    """A new server certificate with its key, and the authority that phones must trust."""
    folder.mkdir(exist_ok=True)
    names = [_general_name(host) for host in hosts]
    authority, authority_key = _authority(folder / "authority.pem", names)
    key = certifying.new_key()
    certificate = (
        certifying.builder(
            certifying.name("SitePortal server"), authority.subject, key, _SERVER_DAYS
        )
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(authority_key.public_key()),
            critical=False,
        )
        .sign(authority_key, hashes.SHA256())
    )
    _save(folder / "server.pem", certificate, key)
    (folder / "authority.crt").write_bytes(authority.public_bytes(certifying.PEM))
    return folder / "server.pem", folder / "authority.crt"


def _authority(path: Path, names: Sequence[x509.GeneralName]) -> tuple[x509.Certificate, Key]:
    """The one that phones already trust, unless it cannot vouch for these names."""
    if path.exists():
        old = x509.load_pem_x509_certificate(path.read_bytes())
        old_key = serialization.load_pem_private_key(path.read_bytes(), None)
        allowed = old.extensions.get_extension_for_class(x509.NameConstraints).value
        current = old.not_valid_after_utc > datetime.now(UTC) + timedelta(days=90)
        covered = all(_permits(allowed.permitted_subtrees or [], name) for name in names)
        if current and covered and isinstance(old_key, Key):
            return old, old_key
        print("The address has changed. Phones must trust the new certificate: Connect a phone.")
    permitted: list[x509.GeneralName] = [x509.IPAddress(ip_network(net)) for net in _PRIVATE]
    for name in names:
        if not _permits(permitted, name):
            is_address = isinstance(name, x509.IPAddress)
            permitted.append(x509.IPAddress(ip_network(name.value)) if is_address else name)
    key = certifying.new_key()
    subject = certifying.name(f"SitePortal authority {datetime.now(UTC):%Y-%m-%d %H%M}")
    signs_certificates = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
    certificate = (
        certifying.builder(subject, subject, key, _AUTHORITY_DAYS)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(signs_certificates, critical=True)
        .add_extension(x509.NameConstraints(permitted, None), critical=True)
        .sign(key, hashes.SHA256())
    )
    _save(path, certificate, key)
    return certificate, key


def _permits(subtrees: Sequence[x509.GeneralName], name: x509.GeneralName) -> bool:
    if isinstance(name, x509.IPAddress):
        return any(name.value in ip_network(s.value) for s in subtrees if type(s) is type(name))
    return name in subtrees


def _general_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _save(path: Path, certificate: x509.Certificate, key: Key) -> None:
    path.write_bytes(certificate.public_bytes(certifying.PEM) + certifying.key_pem(key))
