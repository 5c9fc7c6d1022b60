"""ZIP and TAR files, unpacked within limits."""

import io
import math
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO

from ml.errors import BadInputError

MAX_FILES, MAX_BYTES, MAX_DEPTH = 30_000, 8 * 10**9, 32
_MOST_INDEX_BYTES = {"zip": 16 * 10**6, "tar": 64 * 10**6}
_TOO_MUCH = f"An archive may hold {MAX_FILES:,} files and {MAX_BYTES // 10**9} GB."
# Python unpacks the other methods without regard to the size that a member states.
_BOUNDED = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_SPARE_BYTES = 500 * 10**6
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, OSError, ValueError)

Member = tuple[str, int, Callable[[], IO[bytes] | None]]  # a name, a size, and how to open it


class _Sparing(io.BufferedReader):
    """Both libraries hold the whole index, however large it is, so reading that is rationed."""

    left_bytes = math.inf

    def read(self, size: int | None = -1, /) -> bytes:
        self.left_bytes -= size or 0
        if self.left_bytes < 0:
            raise BadInputError(_TOO_MUCH)
        return super().read(size)


def kind(path: Path) -> str:
    """`zip`, `tar`, or nothing."""
    with path.open("rb") as file:
        return kind_of(file.read(262))


def kind_of(start: bytes) -> str:
    return "zip" if start.startswith(b"PK") else "tar" if start[257:262] == b"ustar" else ""


@contextmanager
def unpacked(path: Path, within: Path | None = None) -> Iterator[Path]:
    """A folder that lasts as long as the block. It holds plain files only, never a link."""
    with tempfile.TemporaryDirectory(dir=within) as name:
        try:
            with _members(path) as members:
                _write(list(members), Path(name))
        except (*_DAMAGE, RecursionError) as error:
            raise BadInputError("The archive is damaged or cut off. Export it again.") from error
        except RuntimeError as error:
            raise BadInputError("The ZIP has a password, or a rare compression.") from error
        yield Path(name)


@contextmanager
def _members(path: Path) -> Iterator[Iterator[Member]]:
    with _Sparing(io.FileIO(path)) as file:
        file.left_bytes = _MOST_INDEX_BYTES.get(its_kind := kind(path), 2**20)
        if its_kind == "zip":
            with zipfile.ZipFile(file) as zipped:
                file.left_bytes = math.inf
                files = [each for each in zipped.infolist() if not each.is_dir()]
                if any(each.compress_type not in _BOUNDED for each in files):
                    raise NotImplementedError
                yield ((its.filename, its.file_size, partial(zipped.open, its)) for its in files)
        else:
            with tarfile.open(fileobj=file, mode="r:") as tar:
                plain = [each for each in tar if each.isfile()]
                file.left_bytes = math.inf
                yield ((each.name, each.size, partial(tar.extractfile, each)) for each in plain)


def _write(members: list[Member], folder: Path) -> None:
    """Neither library reads past the size that a member states."""
    size = sum(each[1] for each in members)
    if len(members) > MAX_FILES or size > MAX_BYTES:
        raise BadInputError(_TOO_MUCH)
    if size + _SPARE_BYTES > shutil.disk_usage(folder).free:
        raise BadInputError("The disk has no room to unpack this archive.")
    paths = [PureWindowsPath(name) for name, *_ in members]
    if escapes := [path for path in paths if path.anchor or ".." in path.parts]:
        raise BadInputError(f"The archive is refused: {escapes[0]} points outside its folder.")
    if any(len(path.parts) > MAX_DEPTH for path in paths):
        raise BadInputError(f"An archive's folders may be {MAX_DEPTH} deep.")
    for path, (_, _, opened) in zip(paths, members, strict=True):
        (target := folder.joinpath(*path.parts)).parent.mkdir(parents=True, exist_ok=True)
        source = opened()
        assert source
        with source, target.open("wb") as file:
            shutil.copyfileobj(source, file)
