"""Opens a sound or video file, and refuses one that is past a limit or cut off."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import av
from av.container import InputContainer
from av.stream import Stream

from ml.errors import BadInputError
from ml.media import completeness
from ml.media.limits import MAX_BYTES, MAX_DURATION_S, TOO_BIG, TOO_LONG

# Playlists and other formats that refer to further files or addresses are left out on purpose.
_FORMATS = "aac,aiff,amr,asf,avi,caf,dhav,flac,flv,gif,matroska,mov,mp3,mpeg,mpegts,ogg,w64,wav"
# Each packet costs a call. FFmpeg probes as much of one of these as of 32 of its own.
_LONG_WAV_BYTES, _LARGE_PACKETS = 2**22, {"max_size": str(2**17), "max_probe_packets": "1"}


@dataclass(frozen=True)
class Header:
    duration_s: float | None
    tags: dict[str, str]


@contextmanager
def opened(path: Path, wanted: str) -> Iterator[InputContainer]:
    """`wanted` ends the sentence "This is not ..."."""
    try:
        size = _checked_size(path)
        options = {"format_whitelist": _FORMATS, "protocol_whitelist": "file"}
        if size > 2**32:  # a WAV header's 32-bit length has wrapped round
            options["ignore_length"] = "1"
        container = av.open(f"file:{path}", container_options=options)
        if size > _LONG_WAV_BYTES and _is_plain_wav(container):
            container.close()
            container = av.open(f"file:{path}", container_options=options | _LARGE_PACKETS)
    except av.FFmpegError as error:
        raise BadInputError(_why_unreadable(path, wanted)) from error
    except OSError as error:
        raise BadInputError(f"The file cannot be read: {error.strerror}.") from error
    with container:
        try:
            yield container
        except av.FFmpegError as error:
            raise BadInputError(f"The file is damaged: {error.strerror}.") from error


def _is_plain_wav(container: InputContainer) -> bool:
    """In a packed one, one bad block would cost its whole packet."""
    decoders = (stream.codec_context for stream in container.streams)
    return container.format.name == "wav" and all(x and x.name.startswith("pcm_") for x in decoders)


def header(stream: Stream) -> Header:
    duration_s = _stated_duration_s(stream)
    if (duration_s or 0) > MAX_DURATION_S:
        raise BadInputError(TOO_LONG)
    return Header(duration_s, dict(stream.container.metadata))


def check_whole(stream: Stream, read_s: float) -> None:
    stated_s = _stated_duration_s(stream) or 0
    if completeness.states_its_length(stream) and stated_s - read_s > 0.5 + stated_s / 2000:
        raise BadInputError(
            f"The file is cut off: it should last {stated_s:.1f} s but ends at {read_s:.1f} s. "
            "Copy it from the recorder again."
        )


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


def _why_unreadable(path: Path, wanted: str) -> str:
    with path.open("rb") as file:
        if file.read(8)[4:] == b"ftyp":
            return "The file is cut off: its index is missing. Copy it from the recorder again."
    return f"This is not {wanted}."


def _stated_duration_s(stream: Stream) -> float | None:
    container = cast(InputContainer, stream.container)
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    if tag := stream.metadata.get("DURATION"):  # Matroska's length of one track, as H:M:S
        try:
            return sum(float(part) * 60**i for i, part in enumerate(reversed(tag.split(":"))))
        except ValueError:
            return None
    alone = len(container.streams) == 1
    return container.duration / av.time_base if container.duration and alone else None
