"""Whether a media file ends where it should.

FFmpeg plays whatever is left of a cut-off file without complaint, which would show the lost
hours as hours that were never recorded.
"""

import re
from pathlib import Path

from av.stream import Stream

# A recorder that writes as it goes cannot know the length, and puts 0 or a value near 2 or 4 GiB.
_PLACEHOLDER_SIZES = (range(64), range(0x7FFF0000, 0x80010000), range(0xFFFF0000, 0x100000000))
_LONGEST_OGG_PAGE = 65_307
_OGG_END_OF_STREAM = 0x04
_XING = re.compile(rb"\xff.{12,37}(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f].{4}(.{4})", re.DOTALL)
_STATES_ITS_LENGTH = {"aiff", "asf", "avi", "caf", "flac", "matroska", "mov"}


def lacks_its_end(path: Path) -> bool:
    """True for a WAV or MP3 shorter than its header says, or an Ogg file with no closing page."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(28)
        file.seek(max(0, size - _LONGEST_OGG_PAGE))
        tail = file.read()
    match head[:4]:
        case b"RIFF" if head[8:12] == b"WAVE":
            stated = int.from_bytes(head[4:8], "little")
            # Some writers count the 8 bytes of the RIFF header, or the whole header, twice.
            return stated > size + 64 and not any(stated in r for r in _PLACEHOLDER_SIZES)
        case b"RF64":
            return int.from_bytes(head[20:28], "little") > size
        case b"OggS":
            page = tail[tail.rfind(b"OggS\0") :]
            if len(page) < 27:
                return True
            lacing = page[27 : 27 + page[26]]
            return not page[5] & _OGG_END_OF_STREAM or len(page) < 27 + page[26] + sum(lacing)
    return _mp3_size(path, head) > size


def _mp3_size(path: Path, head: bytes) -> int:
    """From the Xing header, which follows any ID3 tag. 0 if there is none."""
    tag = 10 + sum(b << 7 * i for i, b in enumerate(head[9:5:-1])) if head[:3] == b"ID3" else 0
    with path.open("rb") as file:
        file.seek(tag)
        xing = _XING.match(file.read(64))
    return int.from_bytes(xing[1]) if xing else 0


def states_its_length(stream: Stream) -> bool:
    """Whether the duration comes from the file's header, and is not a guess from its bit rate."""
    return stream.container.format.name.split(",")[0] in _STATES_ITS_LENGTH
