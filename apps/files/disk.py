"""Files in a folder. Each appears whole or not at all, and outlasts a power cut."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from apps.files.errors import GapError

_DRAFT = ".draft"


@dataclass(frozen=True)
class Disk:
    root: Path

    def check(self) -> None:
        self.root.mkdir(parents=True, exist_ok=True)

    make = check

    def size(self, key: str) -> int:
        return (self.root / key).stat().st_size

    def read(self, key: str, offset: int, count: int | None) -> bytes:
        with (self.root / key).open("rb") as file:
            file.seek(offset)
            return file.read(count)

    @contextmanager
    def opened(self, key: str) -> Iterator[tuple[int, IO[bytes]]]:
        with (self.root / key).open("rb") as file:
            yield os.fstat(file.fileno()).st_size, file

    def listed(self, key: str) -> Iterator[str]:
        for folder, _, names in (self.root / key).walk():
            within = folder.relative_to(self.root)
            yield from ((within / name).as_posix() for name in names if not name.endswith(_DRAFT))

    @contextmanager
    def local(self, key: str) -> Iterator[Path]:
        yield self.root / key

    def write(self, key: str, content: IO[bytes], is_durable: bool) -> None:
        def fill(draft: Path) -> None:
            with draft.open("wb") as file:
                shutil.copyfileobj(content, file)

        self._replace(key, fill, is_durable)

    def take(self, key: str, path: Path) -> None:
        self._replace(key, lambda draft: shutil.move(path, draft), True)

    def copy(self, key: str, source: str) -> None:
        self._replace(key, lambda draft: draft.hardlink_to(self.root / source), True)

    def append(self, key: str, offset: int, content: bytes) -> None:
        if not (path := self.root / key).exists():
            self._replace(key, Path.touch, True)
        with path.open("r+b") as file:
            if file.seek(0, os.SEEK_END) < offset:
                raise GapError
            file.seek(offset)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())

    def seal(self, key: str) -> None:
        """A file on a disk can be read as it grows."""

    def erase(self, key: str) -> None:
        with suppress(FileNotFoundError):
            (shutil.rmtree if (self.root / key).is_dir() else Path.unlink)(self.root / key)

    def _replace(self, key: str, fill: Callable[[Path], object], is_durable: bool) -> None:
        path = self.root / key
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(uuid.uuid4().hex + _DRAFT)
        try:
            fill(draft)
            if is_durable:
                _flush(draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        if is_durable:
            _flush(path.parent)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
