"""Secrets that the portal must be able to read again, encrypted with its secret key."""

import base64
import json
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from ml.errors import BadInputError


def seal(what: str, value: Any) -> str:
    """`what` names the secret in an error, and gives it a key of its own: never reword it."""
    return _cipher(what).encrypt(json.dumps(value).encode()).decode()


def unseal(what: str, sealed: str) -> Any:
    try:
        return json.loads(_cipher(what).decrypt(sealed))
    except InvalidToken:
        raise BadInputError(
            f"The {what} was stored under another secret key. Enter it again."
        ) from None


def _cipher(what: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac(what, "", algorithm="sha256").digest()))
