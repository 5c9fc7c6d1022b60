"""Random secrets for tokens and links. They are too long to guess, so a fast hash will do."""

import hashlib
import secrets


def new() -> tuple[str, str]:
    """A secret, and the digest to store in its place."""
    secret = f"sp_{secrets.token_hex(24)}"
    return secret, digest(secret)


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
