"""Video files, as upright pictures with the times that their timestamps give."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from ml.detection.boxes import Pixels
from ml.errors import BadInputError
from ml.media import containers
from ml.media.decoding import decoded, sparingly
from ml.media.limits import MAX_DURATION_S, MAX_FRAME_PIXELS, TOO_LONG

Timed = tuple[float, VideoFrame]
_WANTED = "a video or a picture. Use MP4, MOV, MKV, AVI or MPEG-TS, or JPEG or PNG"


def probe(path: Path) -> containers.Header:
    with _open(path) as (_, stream):
        return containers.header(stream)


def plays_in_browsers(path: Path) -> bool:
    """As it is, and with the times that `frames` gives."""
    with _open(path) as (container, stream):
        is_plain = stream.codec_context.pix_fmt in ("yuv420p", "yuvj420p") and _zero_s(stream) < 0.1
        return is_plain and "mp4" in container.format.name and stream.codec_context.name == "h264"


def frame_at(path: Path, time_s: float) -> VideoFrame:
    """The first at or after that time, or else the last."""
    with _open(path) as (container, stream):
        wanted_s = _zero_s(stream) + time_s
        container.seek(round(wanted_s * av.time_base))
        last = None
        for packet in container.demux(stream):
            for last in decoded(stream.codec_context, packet):
                if (last.time or 0) >= wanted_s - 1e-3:
                    return last
    if not last:
        raise BadInputError(f"The video has no picture at {time_s:.1f} s.")
    return last


def frames(path: Path, every_s: float = 0) -> Iterator[Timed]:
    return Reading(path, every_s).frames()


class Pace:
    """Takes one frame in every so many seconds. To jump ahead, move `due_s`."""

    def __init__(self, every_s: float) -> None:
        self.every_s, self.due_s = every_s, -math.inf

    def is_due(self, time_s: float) -> bool:
        return time_s >= self.due_s - 1e-3

    def takes(self, time_s: float) -> bool:
        if is_due := self.is_due(time_s):
            is_punctual = time_s < self.due_s + self.every_s / 2
            self.due_s = (self.due_s if is_punctual else time_s) + self.every_s
        return is_due


class Reading(Pace):
    """One pass through a file, which decodes only what the frames that it takes depend on."""

    def __init__(self, path: Path, every_s: float) -> None:
        super().__init__(every_s)
        self.path, self.zero_s, self.key_s = path, 0.0, math.inf
        self.read_s = 0.0  # until when the last frame that was decoded is shown

    def frames(self) -> Iterator[Timed]:
        """In seconds from the first. A damaged stretch is a gap. Raises at the end if cut off."""
        with _open(self.path) as (container, stream):
            self.zero_s, last_s = _zero_s(stream), -math.inf
            usual_s = 1 / float(stream.guessed_rate or 25)
            for frame in sparingly(stream.codec_context, container.demux(stream), self._wants):
                time_s = (
                    max(last_s + usual_s, 0) if frame.time is None else frame.time - self.zero_s
                )
                if time_s < last_s - 1:  # recordings joined end to end
                    self.zero_s += time_s - last_s - usual_s
                    time_s = last_s + usual_s
                if time_s > MAX_DURATION_S:
                    raise BadInputError(TOO_LONG)
                if time_s > last_s:
                    last_s, self.read_s = time_s, time_s + (shown_for_s(frame) or usual_s)
                    if self.takes(time_s):
                        yield time_s, frame
            if not self.read_s:
                raise BadInputError(
                    "The file holds no picture: its video track is empty or damaged."
                )
            containers.check_whole(stream, self.read_s + usual_s)

    def _wants(self, stamp_s: float, is_key: bool) -> bool:
        """It also moves `due_s` into step with key frames that lie a whole number of steps apart,
        since then the most packets are dropped."""
        time_s, step_s = stamp_s - self.zero_s, self.every_s
        if is_key and self.read_s:
            apart_s, self.key_s = time_s - self.key_s, time_s
            if (
                0 < step_s < apart_s < math.inf
                and abs(math.remainder(apart_s, step_s)) < step_s / 20
            ):
                self.due_s += math.remainder(time_s - self.due_s, step_s)
        return self.is_due(time_s)


def shown_for_s(frame: VideoFrame) -> float:
    return (frame.duration or 0) * float(frame.time_base or 0)


def thinned(timed: Iterable[Timed], every_s: float) -> Iterator[Timed]:
    pace = Pace(every_s)
    return (each for each in timed if pace.takes(each[0]))


def upright(frame: VideoFrame, longest_px: int, enlarge: bool = True) -> Pixels:
    """With square pixels, even sides, and turned as the recorder says that it was held."""
    width, height = frame.width * cast(float, frame.opaque or 1), frame.height
    scale = longest_px / max(width, height)
    scale = scale if enlarge else min(scale, 1)
    width, height = (max(round(side * scale / 2) * 2, 2) for side in (width, height))
    scaled = frame.reformat(round(width), height, "rgb24", interpolation="AREA", threads=1)
    return np.ascontiguousarray(np.rot90(scaled.to_ndarray(), round(frame.rotation / 90)))


def picked(container: InputContainer) -> VideoStream:
    """The video track, and not a sound file's cover."""
    tracks = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not tracks:
        raise BadInputError("It has no video track.")
    if (decoder := tracks[0].codec_context) is None:
        raise BadInputError("The video is in an encoding that cannot be read. Use H.264 or H.265.")
    if decoder.width * decoder.height > MAX_FRAME_PIXELS:
        raise BadInputError("The video is larger than 8K. Use a smaller picture size.")
    decoder.thread_count = 1
    decoder.options = {"max_pixels": str(2 * MAX_FRAME_PIXELS)}
    return tracks[0]


def _zero_s(stream: VideoStream) -> float:
    return float((stream.start_time or 0) * (stream.time_base or 0))


@contextmanager
def _open(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    with containers.opened(path, _WANTED) as container:
        stream = picked(container)
        containers.header(stream)
        yield container, stream
