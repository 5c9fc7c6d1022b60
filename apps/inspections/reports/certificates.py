"""The certificate that seals an organisation's reports: its own, or one that the portal makes."""

from collections.abc import Sequence
from contextlib import suppress

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes
from cryptography.hazmat.primitives.serialization import pkcs12
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from apps.accounts import certifying, sealing
from apps.accounts import services as accounts
from apps.accounts.models import Organisation, User
from apps.inspections.models import Certificate
from ml.errors import BadInputError

_KEY = "key that seals reports"
_DAYS = 30 * 365


def newest() -> Certificate | None:
    return Certificate.objects.order_by("pk").last()


def usable(organisation: Organisation) -> Certificate:
    certificate = newest() or _made(organisation)
    try:
        key_of(certificate)
    except BadInputError:
        if not certificate.is_own:
            return _made(organisation)
        raise ValidationError(
            "The portal's secret key has changed, so an owner must load the certificate again."
        ) from None
    if certificate.parsed.not_valid_after_utc < timezone.now():
        raise ValidationError(
            "The certificate that seals reports has expired. An owner can renew it."
        )
    return certificate


def key_of(certificate: Certificate) -> bytes:
    return sealing.unseal(_KEY, certificate.sealed_key).encode()


def fingerprint(certificate: Certificate) -> str:
    return certificate.parsed.fingerprint(hashes.SHA256()).hex()


@transaction.atomic
def load(organisation: Organisation, actor: User, file: bytes, password: str) -> Certificate:
    try:
        key, own, issuers = pkcs12.load_key_and_certificates(file, password.encode() or None)
    except ValueError:
        raise ValidationError(
            "The password is wrong, or this is not a .p12 or .pfx file."
        ) from None
    if not (own and isinstance(key, rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey)):
        raise ValidationError("The file must hold a certificate with its RSA or EC private key.")
    if not own.not_valid_before_utc <= timezone.now() <= own.not_valid_after_utc:
        first, last = own.not_valid_before_utc, own.not_valid_after_utc
        raise ValidationError(f"It is valid only from {first:%-d %B %Y} to {last:%-d %B %Y}.")
    with suppress(x509.ExtensionNotFound):
        usage = own.extensions.get_extension_for_class(x509.KeyUsage).value
        if not (usage.digital_signature or usage.content_commitment):
            raise ValidationError("This certificate's key usage does not allow signing.")
    accounts.audit(organisation, actor, "loaded a certificate", own.subject.rfc4514_string())
    return _stored(organisation, [own, *issuers], key, is_own=True)


@transaction.atomic
def use_portals(organisation: Organisation, actor: User) -> Certificate:
    accounts.audit(organisation, actor, "had the portal make a certificate")
    return _made(organisation)


def _made(organisation: Organisation) -> Certificate:
    key, name = certifying.new_key(), certifying.name(organisation.name)
    signs_documents = x509.KeyUsage(True, True, False, False, False, False, False, False, False)
    certificate = (
        certifying.builder(name, name, key, _DAYS)
        .add_extension(signs_documents, critical=True)
        .sign(key, hashes.SHA256())
    )
    return _stored(organisation, [certificate], key, is_own=False)


def _stored(
    organisation: Organisation,
    chain: Sequence[x509.Certificate],
    key: PrivateKeyTypes,
    is_own: bool,
) -> Certificate:
    return Certificate.objects.create(
        organisation=organisation,
        chain=b"".join(each.public_bytes(certifying.PEM) for each in chain).decode(),
        sealed_key=sealing.seal(_KEY, certifying.key_pem(key).decode()),
        is_own=is_own,
    )
