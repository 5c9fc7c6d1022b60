"""A TAR archive under a passphrase, written and read as a stream.

The file is a line of text, 16 bytes of salt, and then the archive in Cobblestone-256 (C2SP's
chunked encryption), under a key from scrypt. Any change to it, or a cut, is noticed.
"""

import io
import os
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from cryptography.cobblestone import Cobblestone256Decryptor, Cobblestone256Encryptor
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from ml.errors import BadInputError

_MARK, _SALT_BYTES, _PART_BYTES = b"SitePortal backup 1\n", 16, 2**16


@contextmanager
def writing(file: IO[bytes], passphrase: str) -> Iterator[tarfile.TarFile]:
    """An error leaves it without its ending, so it cannot pass for whole."""
    file.write(_MARK + (salt := os.urandom(_SALT_BYTES)))
    cipher = Cobblestone256Encryptor(_key(passphrase, salt), _MARK)

    class Locking(io.RawIOBase):
        def write(self, part: bytes) -> int:  # type: ignore[override]
            return file.write(cipher.update(part))

    with tarfile.open(None, "w|", Locking(), _PART_BYTES, stream=True) as archive:  # type: ignore[call-overload]
        yield archive
    file.write(cipher.finalize())


def members(file: IO[bytes], passphrase: str) -> Iterator[tuple[str, IO[bytes]]]:
    """It ends without an error only if the whole was as it was written."""
    if file.read(len(_MARK)) != _MARK:
        raise BadInputError("This is no SitePortal backup, or is one from a newer version.")
    cipher = Cobblestone256Decryptor(_key(passphrase, file.read(_SALT_BYTES)), _MARK)

    def opened() -> Iterator[bytes]:
        try:
            yield from filter(None, map(cipher.update, iter(lambda: file.read(_PART_BYTES), b"")))
            yield cipher.finalize()
        except InvalidTag:
            raise BadInputError(
                "The passphrase is wrong, or the backup is damaged or cut off."
            ) from None

    parts = opened()

    class Unlocking(io.RawIOBase):
        def read(self, size: int = -1) -> bytes:
            """Tarfile keeps what it is given beyond `size`."""
            return next(parts, b"")

    with tarfile.open(None, "r|", Unlocking(), _PART_BYTES, stream=True) as archive:  # type: ignore[call-overload]
        while member := archive.next():
            if member.isfile():
                yield member.name, archive.extractfile(member)
    for _ in parts:
        pass


def _key(passphrase: str, salt: bytes) -> bytes:
    return Scrypt(salt, 32, n=2**17, r=8, p=1).derive(passphrase.encode())
