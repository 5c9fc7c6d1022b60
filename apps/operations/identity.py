"""Ties a database to its file store and its secret key, so that a wrong setting is noticed."""

import uuid
from contextlib import suppress

from django.utils.crypto import salted_hmac

from apps.files.places import Place
from apps.uptime.models import Portal
from ml.errors import BadInputError

_MARK = Place("installation")


def adopt() -> None:
    """The store and the key that the settings now name are this portal's."""
    name = Portal.one().identity or uuid.uuid4().hex
    _MARK.write(name.encode())
    Portal.note(identity=name, key_print=_key_print())


def check_store() -> None:
    name, marked = Portal.one().identity, ""
    with suppress(FileNotFoundError):
        marked = _MARK.read().decode().strip()
    if name and name != marked:
        raise BadInputError(
            "The file store is not this portal's. Check SITEPORTAL_S3_URL, or the data folder's "
            f"files/. To go on with it anyway, write {name} to a file in it named {_MARK.key}."
        )


def check_key() -> None:
    if Portal.one().key_print not in ("", _key_print()):
        raise BadInputError(
            "The secret key is not the one that this portal was last started with. Check "
            "SITEPORTAL_SECRET_KEY. If it was changed on purpose, run `siteportal setup`."
        )


def _key_print() -> str:
    return salted_hmac("which key", "", algorithm="sha256").hexdigest()[:16]
