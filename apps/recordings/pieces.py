"""A recording's sound as it was analysed, stored in pieces and read back by time.

Browsers cannot play every format that people upload, and cannot seek exactly in some that they
can. So the player gets a WAV file that exists only as arithmetic: a byte range is a time range.
"""

import io
import struct
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import soundfile
from django.db.models import QuerySet

from apps.files import room
from apps.files.discarding import discard
from apps.files.places import Place
from apps.recordings.models import JITTER_S, Piece, Recording
from apps.web.streaming import Reader
from ml import spans
from ml.media.audio import SAMPLE_RATE_HZ, Samples
from ml.spans import Interval

_FULL_SCALE = 32768


def encode(samples: Samples) -> bytes:
    flac = io.BytesIO()
    soundfile.write(flac, _pcm(samples), SAMPLE_RATE_HZ, format="FLAC", compression_level=0)
    return flac.getvalue()


def store(recording: Recording, number: int, start_ts: float, count: int, flac: bytes) -> Piece:
    """Storing a number again replaces it."""
    # A live chunk has no original to be made from again.
    _place(recording, number).write(flac, is_durable=recording.is_live)
    extent = {"start_ts": start_ts, "end_ts": start_ts + count / SAMPLE_RATE_HZ}
    extent["is_kept"] = not (recording.is_live and room.is_scarce())
    return Piece.objects.update_or_create(
        project=recording.project, recording=recording, number=number, defaults=extent
    )[0]


def stored(piece: Piece) -> bytes:
    return _place(piece.recording, piece.number).read()


def drop(pieces: QuerySet[Piece]) -> None:
    """In a transaction."""
    rows = pieces.select_related("recording__project")
    discard(*(_place(each.recording, each.number) for each in rows))
    pieces.delete()


def unbroken_around(piece: Piece, reach_s: float) -> Interval:
    """The piece and its neighbours, up to a gap, whose sudden end would sound like a blow."""
    first, last = piece.start_ts - reach_s, piece.end_ts + reach_s
    near = Piece.objects.filter(recording=piece.recording, end_ts__gt=first, start_ts__lt=last)
    runs = spans.union(near.values_list("start_ts", "end_ts"), JITTER_S)
    start_ts, end_ts = next(run for run in runs if run[1] >= piece.end_ts)
    return max(first, start_ts), min(last, end_ts)


class Tape:
    """A stretch of a recording. Time with no piece reads as zeros."""

    def __init__(self, recording: Recording, start_ts: float, end_ts: float) -> None:
        self.length = round((end_ts - start_ts) * SAMPLE_RATE_HZ)
        rows = Piece.objects.filter(recording=recording, end_ts__gt=start_ts, start_ts__lt=end_ts)
        self._flac = lru_cache(2)(lambda number: _place(recording, number).read())
        self.pieces = [
            (number, *(round((ts - start_ts) * SAMPLE_RATE_HZ) for ts in extent))
            for number, *extent in rows.values_list("number", "start_ts", "end_ts")
        ]

    def read(self, first: int, count: int) -> Samples:
        samples = np.zeros(count, np.float32)
        for number, start, end in self.pieces:
            low, high = max(first, start), min(first + count, end)
            if low < high:
                flac = io.BytesIO(self._flac(number))
                part, _ = soundfile.read(flac, high - low, low - start, dtype="float32")
                samples[low - first : low - first + len(part)] = part
        return samples

    def blocks(self, size: int = 60 * SAMPLE_RATE_HZ) -> Iterator[Samples]:
        return (self.read(at, min(size, self.length - at)) for at in range(0, self.length, size))

    def as_wav(self) -> tuple[int, Reader]:
        """Its size in bytes, and a way to read any of them."""
        data = 2 * self.length
        header = struct.pack(
            "<4sI8sIHHIIHH4sI",
            *(b"RIFF", 36 + data, b"WAVEfmt ", 16, 1, 1, SAMPLE_RATE_HZ, 2 * SAMPLE_RATE_HZ, 2, 16),
            *(b"data", data),
        )

        def read(offset: int, count: int) -> bytes:
            first, odd = divmod(max(0, offset - len(header)), 2)
            body = _pcm(self.read(first, count // 2 + 1)).tobytes()[odd:]
            return (header[offset:] + body)[:count]

        return len(header) + data, read


def _place(recording: Recording, number: int) -> Place:
    return recording.folder / f"{number}.flac"


def _pcm(samples: Samples) -> np.ndarray:
    return np.clip(np.rint(samples * _FULL_SCALE), -_FULL_SCALE, _FULL_SCALE - 1).astype("<i2")
