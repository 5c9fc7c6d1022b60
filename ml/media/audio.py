"""Any audio file, or the sound of a video, as a stream of 16 kHz mono blocks."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from numpy.typing import NDArray

from ml.errors import BadInputError
from ml.media import containers
from ml.media.limits import MAX_CHANNELS, MAX_DURATION_S, SAMPLE_RATES_HZ, TOO_LONG

Samples = NDArray[np.float32]

SAMPLE_RATE_HZ = 16_000
_BLOCK = 4 * SAMPLE_RATE_HZ
_LEAST_GAP_S = 0.25
# These formats have no timestamps to say how long a hole was. MP3 can lose one frame unharmed.
_LONGEST_BAD_PACKET = {"mp3": 2881, "aac": 0}


def probe(path: Path) -> containers.Header:
    """Read the header alone, and refuse a file that is past a limit or plainly unusable."""
    with _open(path) as (_, stream):
        return containers.header(stream)


def blocks(path: Path, max_duration_s: float = MAX_DURATION_S) -> Iterator[Samples]:
    """Decode a few seconds at a time. Time missing from the file comes out as zeros."""
    with _open(path) as (container, stream):
        count = 0
        for block in _decode(container, stream):
            count += len(block)
            if count > max_duration_s * SAMPLE_RATE_HZ:
                raise BadInputError(f"The sound lasts longer than {max_duration_s:g} seconds.")
            yield block
        containers.check_whole(stream, count / SAMPLE_RATE_HZ)
        if not count:
            raise BadInputError("The file holds no sound: its audio track is empty or damaged.")


def read(path: Path, max_duration_s: float = MAX_DURATION_S) -> Samples:
    """The whole of a short file."""
    return np.concatenate(list(blocks(path, max_duration_s)))


@contextmanager
def _open(path: Path) -> Iterator[tuple[InputContainer, AudioStream]]:
    advice = "an audio or video file. Use WAV, FLAC, MP3, M4A, Ogg, Opus or a video"
    with containers.opened(path, advice) as container:
        if not container.streams.audio:
            raise BadInputError("The file has no sound track.")
        stream = container.streams.audio[0]
        if stream.codec_context is None:
            raise BadInputError("The sound is in an encoding that cannot be read.")
        containers.header(stream)
        _check_format(stream.codec_context.channels, stream.codec_context.sample_rate)
        yield container, stream


def _check_format(channels: int, rate_hz: int) -> None:
    """A rate of 0 is not known yet."""
    if channels > MAX_CHANNELS:
        raise BadInputError(f"The sound has more than {MAX_CHANNELS} channels.")
    if rate_hz and rate_hz not in SAMPLE_RATES_HZ:
        raise BadInputError(
            f"The sample rate is {rate_hz:,} Hz. It must be from {SAMPLE_RATES_HZ[0]:,} to "
            f"{SAMPLE_RATES_HZ[-1]:,} Hz."
        )


def _decode(container: InputContainer, stream: AudioStream) -> Iterator[Samples]:
    """Resample each run of frames that has one format and no gap in it."""
    filled_s = 0.0
    for (gaps_s, rate_hz, channels, _), run in groupby(_frames(container, stream), lambda x: x[0]):
        _check_format(channels, rate_hz)
        if gaps_s > MAX_DURATION_S:
            raise BadInputError(TOO_LONG)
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
    if not np.isfinite(channels).all():
        channels = np.nan_to_num(channels, posinf=0, neginf=0)
    if channels.shape[1] == 1:
        return channels[:, 0]
    # A channel wired the wrong way round would cancel its neighbour.
    polarity = np.where(channels[:, 0] @ channels < 0, -1, 1).astype(np.float32)
    mono: Samples = channels @ (polarity / np.float32(len(polarity)))
    return mono
