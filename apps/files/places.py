"""A stored file or folder, wherever the settings put the store."""

import io
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import IO, TYPE_CHECKING

from django.conf import settings

from apps.files import scratch
from apps.files.disk import Disk

if TYPE_CHECKING:
    from apps.files.bucket import Bucket

_PART_BYTES = 2**20


def store() -> Disk | Bucket:
    if settings.S3_URL:
        return import_module("apps.files.bucket").at(settings.S3_URL, settings.S3_TRIES)
    return Disk(Path(settings.MEDIA_ROOT))


@dataclass(frozen=True)
class Place:
    key: str

    def __truediv__(self, name: str) -> Place:
        return Place(f"{self.key}/{name}")

    @property
    def name(self) -> str:
        return PurePosixPath(self.key).name

    def exists(self) -> bool:
        """As a file."""
        with suppress(FileNotFoundError):
            return self.size() >= 0
        return False

    def size(self) -> int:
        return store().size(self.key)

    def files(self) -> Iterator[Place]:
        """In this folder, at any depth."""
        return map(Place, store().listed(self.key))

    def within(self, folder: Place) -> str:
        return self.key.removeprefix(f"{folder.key}/")

    def read(self, offset: int = 0, count: int | None = None) -> bytes:
        return store().read(self.key, offset, count)

    def parts(self) -> Iterator[bytes]:
        """For a reader who may be slow: nothing is held open between them."""
        for offset in range(0, self.size(), _PART_BYTES):
            yield self.read(offset, _PART_BYTES)

    def opened(self) -> AbstractContextManager[tuple[int, IO[bytes]]]:
        """Its size and its bytes, as they were at one moment."""
        return store().opened(self.key)

    def local(self) -> AbstractContextManager[Path]:
        """The file or folder on this machine, to be read within the block."""
        return store().local(self.key)

    def write(self, content: bytes | IO[bytes], is_durable: bool = True) -> None:
        """What can be made again need not be durable, which is quicker."""
        file = io.BytesIO(content) if isinstance(content, bytes) else content
        store().write(self.key, file, is_durable)

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A path at which to make a file or a folder. It is stored if the block ends well."""
        with scratch.folder() as folder:
            yield (made := folder / self.name)
            for path in [made] if made.is_file() else list(made.rglob("*")):
                if path.is_file():
                    store().take(str(self.key / path.relative_to(made)), path)

    def copy_of(self, source: Place) -> None:
        store().copy(self.key, source.key)

    def append(self, offset: int, content: bytes) -> None:
        """Doing it twice does no harm. Past 8 MiB, a file can be read only after `seal`."""
        store().append(self.key, offset, content)

    def seal(self) -> None:
        store().seal(self.key)


PROJECTS = Place("projects")
