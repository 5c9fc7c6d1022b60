"""A stream's readings on the disk: rows of time, x, y and z in g, a file for each five minutes."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from apps.recordings.models import Recording

Rows = NDArray[np.float64]  # (n, 4)

_ROW = np.dtype([("ts", "<f8"), ("g", "<f4", 3)])
_FILE_S = 300


def append(recording: Recording, rows: Rows) -> int:
    """In a transaction, which keeps other writers out. Returns the bytes that it added."""
    recording.folder.mkdir(parents=True, exist_ok=True)
    numbers, added = (rows[:, 0] // _FILE_S).astype(int), 0
    for number in np.unique(numbers).tolist():
        path, some = _path(recording, number), rows[numbers == number]
        known = _stored(path)
        some = some[~np.isin(some[:, 0], known["ts"][known["ts"] >= some[0, 0]])]
        with path.open("ab") as file:
            file.truncate(known.nbytes)  # a power cut may have left half a row
            added += file.write(np.rec.fromarrays([some[:, 0], some[:, 1:]], _ROW).tobytes())
            file.flush()
            os.fsync(file.fileno())
    return added


def between(recording: Recording, start_ts: float, end_ts: float) -> Iterator[Rows]:
    """In order of time."""
    for number in range(int(start_ts // _FILE_S), int(end_ts // _FILE_S) + 1):
        rows = _stored(_path(recording, number))
        rows = rows[(rows["ts"] >= start_ts) & (rows["ts"] <= end_ts)]
        yield np.column_stack([rows["ts"], rows["g"]])[np.argsort(rows["ts"])]


def _stored(path: Path) -> np.ndarray:
    content = path.read_bytes() if path.exists() else b""
    return np.frombuffer(content, _ROW, len(content) // _ROW.itemsize)


def _path(recording: Recording, number: int) -> Path:
    return recording.folder / f"{number}.samples"
