"""Any audio file, or the sound of a video, as a stream of 16 kHz mono blocks."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from numpy.typing import NDArray

from ml.errors import BadInputError
from ml.media import completeness
from ml.media.limits import MAX_BYTES, MAX_CHANNELS, MAX_DURATION_S, TOO_BIG, TOO_LONG

Samples = NDArray[np.float32]

SAMPLE_RATE_HZ = 16_000
_BLOCK = 4 * SAMPLE_RATE_HZ
_LEAST_GAP_S = 0.25
# These formats have no timestamps to say how long a hole was. MP3 can lose one frame unharmed.
_LONGEST_BAD_PACKET = {"mp3": 2881, "aac": 0}
# Playlists and other formats that refer to further files or addresses are left out on purpose.
_FORMATS = "aac,aiff,amr,asf,avi,caf,flac,flv,matroska,mov,mp3,mpeg,mpegts,ogg,w64,wav"


@dataclass(frozen=True)
class AudioInfo:
    """What a file's header says."""

    duration_s: float | None
    tags: dict[str, str]


def probe(path: Path) -> AudioInfo:
    """Read the header alone, and refuse a file that is past a limit or plainly unusable."""
    with _open(path) as (container, stream):
        return AudioInfo(_stated_duration_s(container, stream), dict(container.metadata))


def blocks(path: Path, max_duration_s: float = MAX_DURATION_S) -> Iterator[Samples]:
    """Decode a few seconds at a time. Time missing from the file comes out as zeros."""
    with _open(path) as (container, stream):
        count = 0
        for block in _decode(container, stream):
            count += len(block)
            if count > max_duration_s * SAMPLE_RATE_HZ:
                raise BadInputError(f"The sound lasts longer than {max_duration_s:g} seconds.")
            yield block
        read_s, stated_s = count / SAMPLE_RATE_HZ, _stated_duration_s(container, stream) or 0
        if completeness.states_its_length(stream) and stated_s - read_s > 0.5 + stated_s / 2000:
            raise BadInputError(
                f"The file is cut off: it should last {stated_s:.1f} s but ends at {read_s:.1f} s. "
                "Copy it from the recorder again."
            )
        if not count:
            raise BadInputError("The file holds no sound: its audio track is empty or damaged.")


def read(path: Path, max_duration_s: float = MAX_DURATION_S) -> Samples:
    """The whole of a short file."""
    return np.concatenate(list(blocks(path, max_duration_s)))


@contextmanager
def _open(path: Path) -> Iterator[tuple[InputContainer, AudioStream]]:
    try:
        size = _checked_size(path)
        options = {"format_whitelist": _FORMATS, "protocol_whitelist": "file"}
        if size > 2**32:  # a WAV header's 32-bit length has wrapped round
            options["ignore_length"] = "1"
        container = av.open(f"file:{path}", container_options=options)
    except av.FFmpegError as error:
        raise BadInputError(_why_unreadable(path)) from error
    except OSError as error:
        raise BadInputError(f"The file cannot be read: {error.strerror}.") from error
    with container:
        if not container.streams.audio:
            raise BadInputError("The file has no sound track.")
        stream = container.streams.audio[0]
        if stream.codec_context is None:
            raise BadInputError("The sound is in an encoding that cannot be read.")
        if stream.codec_context.channels > MAX_CHANNELS:
            raise BadInputError(f"The sound has more than {MAX_CHANNELS} channels.")
        if (_stated_duration_s(container, stream) or 0) > MAX_DURATION_S:
            raise BadInputError(TOO_LONG)
        try:
            yield container, stream
        except av.FFmpegError as error:
            raise BadInputError(f"The file is damaged: {error.strerror}.") from error


def _checked_size(path: Path) -> int:
    size = path.stat().st_size
    if not path.is_file():
        raise BadInputError("This is a folder or a device, not a file.")
    if not size:
        raise BadInputError("The file is empty.")
    if size > MAX_BYTES:
        raise BadInputError(TOO_BIG)
    if completeness.lacks_its_end(path):
        raise BadInputError(
            "The file is cut off: its end is missing. Copy it from the recorder again."
        )
    return size


def _why_unreadable(path: Path) -> str:
    with path.open("rb") as file:
        if file.read(8)[4:] == b"ftyp":
            return "The file is cut off: its index is missing. Copy it from the recorder again."
    return "This is not an audio or video file. Use WAV, FLAC, MP3, M4A, Ogg, Opus or a video."


def _stated_duration_s(container: InputContainer, stream: AudioStream) -> float | None:
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    if tag := stream.metadata.get("DURATION"):  # Matroska's length of one track, as H:M:S
        try:
            return sum(float(part) * 60**i for i, part in enumerate(reversed(tag.split(":"))))
        except ValueError:
            return None
    alone = len(container.streams) == 1
    return container.duration / av.time_base if container.duration and alone else None


def _decode(container: InputContainer, stream: AudioStream) -> Iterator[Samples]:
    """Resample each run of frames that has one format and no gap in it."""
    filled_s = 0.0
    for (gaps_s, *_), run in groupby(_frames(container, stream), key=lambda pair: pair[0]):
        missing = round((gaps_s - filled_s) * SAMPLE_RATE_HZ)
        filled_s = gaps_s
        for done in range(0, missing, _BLOCK):
            yield np.zeros(min(_BLOCK, missing - done), np.float32)
        resampler = av.AudioResampler("flt", rate=SAMPLE_RATE_HZ, frame_size=_BLOCK)
        for _, frame in run:
            yield from map(_mono, resampler.resample(frame))
        yield from map(_mono, resampler.resample(None))


def _frames(
    container: InputContainer, stream: AudioStream
) -> Iterator[tuple[tuple[float, int, int, str], av.AudioFrame]]:
    """Each frame, after the seconds of gaps before it and its format."""
    expected_s = (container.start_time or 0) / av.time_base
    gaps_s = 0.0
    is_adrift = False
    for packet in container.demux(stream):
        try:
            frames = stream.decode(packet)
        except av.InvalidDataError:
            is_adrift |= packet.size > _LONGEST_BAD_PACKET.get(container.format.name, math.inf)
            continue  # it becomes a gap
        for frame in frames:
            if is_adrift:
                raise BadInputError(
                    f"The file is damaged at {expected_s:.1f} s, so the time of what follows is "
                    "unknown. Copy it from the recorder again."
                )
            if frame.time is not None:
                if frame.time - expected_s > _LEAST_GAP_S:
                    gaps_s += frame.time - expected_s
                    expected_s = frame.time
                elif frame.time < expected_s - _LEAST_GAP_S:
                    expected_s = frame.time
            expected_s += frame.samples / frame.sample_rate
            frame.pts = None
            yield (gaps_s, frame.sample_rate, frame.layout.nb_channels, frame.format.name), frame


def _mono(frame: av.AudioFrame) -> Samples:
    channels = np.asarray(frame.to_ndarray(), np.float32).reshape(frame.samples, -1)
    channels = np.nan_to_num(channels, posinf=0, neginf=0)
    # A channel wired the wrong way round would cancel its neighbour.
    polarity = np.where(channels[:, 0] @ channels < 0, -1, 1).astype(np.float32)
    mono: Samples = channels @ (polarity / np.float32(len(polarity)))
    return mono
