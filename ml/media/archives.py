"""ZIP and TAR files, unpacked within limits."""

import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import IO

from ml.errors import BadInputError

MAX_FILES, MAX_BYTES = 30_000, 8 * 10**9
_SPARE_BYTES = 500 * 10**6
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, OSError, ValueError)

Member = tuple[str, int, Callable[[], IO[bytes] | None]]  # a name, a size, and how to open it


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
                _write(list(islice(members, MAX_FILES + 1)), Path(name))
        except (RuntimeError, NotImplementedError) as error:
            raise BadInputError("The ZIP has a password, or a rare compression.") from error
        except _DAMAGE as error:
            raise BadInputError("The archive is damaged or cut off. Export it again.") from error
        yield Path(name)


@contextmanager
def _members(path: Path) -> Iterator[Iterator[Member]]:
    if kind(path) == "zip":
        with zipfile.ZipFile(path) as zipped:
            files = (each for each in zipped.infolist() if not each.is_dir())
            yield ((each.filename, each.file_size, partial(zipped.open, each)) for each in files)
    else:
        with tarfile.open(path, "r:") as tar:
            plain = (each for each in tar if each.isfile())
            yield ((each.name, each.size, partial(tar.extractfile, each)) for each in plain)


def _write(members: list[Member], folder: Path) -> None:
    """Neither library reads past the size that a member states."""
    size = sum(each[1] for each in members)
    if len(members) > MAX_FILES or size > MAX_BYTES:
        raise BadInputError(f"An archive may hold {MAX_FILES:,} files and {MAX_BYTES // 10**9} GB.")
    if size + _SPARE_BYTES > shutil.disk_usage(folder).free:
        raise BadInputError("The disk has no room to unpack this archive.")
    paths = [PureWindowsPath(name) for name, *_ in members]
    if escapes := [path for path in paths if path.anchor or ".." in path.parts]:
        raise BadInputError(f"The archive is refused: {escapes[0]} points outside its folder.")
    for path, (_, _, opened) in zip(paths, members, strict=True):
        (target := folder.joinpath(*path.parts)).parent.mkdir(parents=True, exist_ok=True)
        source = opened()
        assert source
        with source, target.open("wb") as file:
            shutil.copyfileobj(source, file)
