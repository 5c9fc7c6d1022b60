"""A stream's stored readings: rows of time, x, y and z in g, a file for each five minutes."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from django.core.exceptions import ValidationError
from numpy.typing import NDArray

from apps.files.places import Place
from apps.recordings.models import Recording

Rows = NDArray[np.float64]  # (n, 4)

_ROW = np.dtype([("ts", "<f8"), ("g", "<f4", 3)])
_FILE_S, _MOST_BYTES = 300, 8 * 10**6


def append(recording: Recording, rows: Rows) -> int:
    """In a transaction, which keeps other writers out. Returns the bytes that it added."""
    numbers, added = (rows[:, 0] // _FILE_S).astype(int), 0
    for number in np.unique(numbers).tolist():
        path, some = _path(recording, number), rows[numbers == number]
        known = _stored(path)
        some = some[~np.isin(some[:, 0], known["ts"][known["ts"] >= some[0, 0]])]
        content = np.rec.fromarrays([some[:, 0], some[:, 1:]], _ROW).tobytes()
        if known.nbytes + len(content) > _MOST_BYTES:
            raise ValidationError("It has sent far more than 1000 readings a second.")
        path.append(known.nbytes, content)  # over any half row that a power cut left
        added += len(content)
    return added


def between(recording: Recording, start_ts: float, end_ts: float) -> Iterator[Rows]:
    """In order of time."""
    for number in range(int(start_ts // _FILE_S), int(end_ts // _FILE_S) + 1):
        rows = _stored(_path(recording, number))
        rows = rows[(rows["ts"] >= start_ts) & (rows["ts"] <= end_ts)]
        yield np.column_stack([rows["ts"], rows["g"]])[np.argsort(rows["ts"])]


def _stored(path: Place) -> np.ndarray:
    content = b""
    with suppress(FileNotFoundError):
        content = path.read()
    return np.frombuffer(content, _ROW, len(content) // _ROW.itemsize)


def _path(recording: Recording, number: int) -> Place:
    return recording.folder / f"{number}.samples"
