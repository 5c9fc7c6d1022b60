"""A camera's live video: its newest frame, and enough of its past to make a clip."""

import math
import threading
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import cycle
from pathlib import Path
from typing import cast

import av
from av.container import InputContainer
from av.video.codeccontext import VideoCodecContext

from ml.errors import BadInputError
from ml.media import decoding, video
from ml.media.video import Timed

TIMEOUT_S = 6
KEPT_S = 30
_MOST_KEPT_BYTES = 96 * 2**20
_DRIFT = 1e-3  # how much slower than ours a camera's clock may run
_MOST_BEHIND_S = 8
WRONG_LOGIN = "The camera refused the user name or password."
_REFUSALS: dict[type[Exception], str] = {
    av.error.HTTPUnauthorizedError: WRONG_LOGIN,
    av.error.HTTPForbiddenError: "The camera does not let this user see the stream.",
    av.error.HTTPNotFoundError: "The camera has no stream at this path, or is not sending one.",
    av.error.HTTPBadRequestError: "The camera did not accept this path, or this user.",
    av.error.HTTPServerError: "The camera reported a fault. It may have too many viewers.",
    av.error.ExitError: "The camera stopped answering.",
    av.error.TimeoutError: "The camera stopped answering.",
    av.error.EOFError: "The camera closed the connection.",
}
_NOT_VIDEO = {
    "rtsp": "What answers there is not an RTSP camera. Check the port and the path.",
    "mpjpeg": "What answers there is not an MJPEG stream. Check the port and the path.",
}


class Clock:
    """Puts a stream's timestamps on our clock, by the frame that arrived with the least delay."""

    def __init__(self) -> None:
        self.offset_s, self.last_ts, self.stamp_s = math.inf, 0.0, -math.inf

    def place(self, stamp_s: float, now_ts: float) -> float:
        if stamp_s < self.stamp_s - 1:  # the camera has started counting again
            self.offset_s = math.inf
        self.offset_s = min(self.offset_s + _DRIFT * (now_ts - self.last_ts), now_ts - stamp_s)
        if now_ts - stamp_s - self.offset_s > _MOST_BEHIND_S:
            raise BadInputError("The video fell behind: the network or this computer is too slow.")
        self.last_ts, self.stamp_s = now_ts, stamp_s
        return stamp_s + self.offset_s


class Stream:
    def __init__(
        self, container: InputContainer, packets: Iterator[av.Packet] | None = None
    ) -> None:
        self.container, self.track = container, video.picked(container)
        self.packets = packets or container.demux(self.track)
        decoder = self.track.codec_context
        self.codec, self.extradata = decoder.name, decoder.extradata
        self.clock, self.lock = Clock(), threading.Lock()
        self.past: deque[list[av.Packet]] = deque()  # each list begins with a key frame
        self.past_bytes = 0

    def frames(self) -> Iterator[Timed]:
        """In Unix seconds. It ends only by raising the cause."""
        good_ts = time.time()
        for packet in self.packets:
            if not packet.size:
                break
            if packet.pts is None:
                packet.pts = packet.dts or 0
            self.clock.place(self._stamp_s(packet), now_ts := time.time())
            self._keep(packet)
            for frame in decoding.decoded(self.track.codec_context, packet) if self.past else ():
                good_ts = now_ts
                yield min((frame.time or 0) + self.clock.offset_s, now_ts), frame
            if now_ts - good_ts > 2 * TIMEOUT_S:
                raise BadInputError(
                    "The camera's video is damaged: no picture can be read from it."
                )
        raise BadInputError(
            _REFUSALS[av.error.EOFError] if self.past else _NOT_VIDEO[self.container.format.name]
        )

    def replay(self, from_ts: float) -> Iterator[Timed]:
        """What is kept now, from that time on. It can be read on another thread, at leisure."""
        offset_s = self.clock.offset_s
        with self.lock:
            runs = [list(run) for run in self.past]
        starts = [self._stamp_s(run[0]) + offset_s for run in runs]
        first = max((i for i, start_ts in enumerate(starts) if start_ts <= from_ts), default=0)
        decoder = cast(VideoCodecContext, av.CodecContext.create(self.codec, "r"))
        decoder.extradata, decoder.thread_count = self.extradata, 1
        packets = [packet for run in runs[first:] for packet in run]
        tick_s = float(packets[0].time_base) if packets else 0
        decoded = (frame for each in [*packets, None] for frame in decoding.decoded(decoder, each))
        timed = (((frame.pts or 0) * tick_s + offset_s, frame) for frame in decoded)
        return (each for each in timed if each[0] >= from_ts)

    def _keep(self, packet: av.Packet) -> None:
        with self.lock:
            if packet.is_keyframe:
                self.past.append([])
            if self.past:
                self.past[-1].append(packet)
                self.past_bytes += packet.size
            while self.past_bytes > _MOST_KEPT_BYTES or (
                len(self.past) > 1
                and self._stamp_s(self.past[1][0]) < self._stamp_s(packet) - KEPT_S
            ):
                self.past_bytes -= sum(each.size for each in self.past.popleft())

    @staticmethod
    def _stamp_s(packet: av.Packet) -> float:
        return float((packet.pts or 0) * packet.time_base)


@contextmanager
def looped(paths: Sequence[Path]) -> Iterator[Stream]:
    """Files that were encoded alike, one after another for ever, as a camera would send them."""
    with av.open(paths[0]) as first, closing(_paced(cycle(paths))) as packets:
        yield Stream(first, packets)


def _paced(paths: Iterable[Path]) -> Generator[av.Packet]:
    began, now_s = time.monotonic(), 0.0
    for path in paths:
        with av.open(path) as file:
            zero_s = now_s + 0.1
            for packet in filter(lambda each: each.size, file.demux(video=0)):
                packet.pts = packet.dts = (packet.pts or 0) + round(zero_s / packet.time_base)
                now_s = float(packet.pts * packet.time_base)
                time.sleep(max(0, began + now_s - time.monotonic()))
                yield packet


@contextmanager
def opened(url: str, host_header: str) -> Iterator[Stream]:
    """FFmpeg's errors quote the address with its password, so none of them is passed on."""
    kind = "rtsp" if url.startswith("rtsp:") else "mpjpeg"
    options = {"protocol_whitelist": "tcp,http", "analyzeduration": "200000", "fpsprobesize": "0"}
    if kind == "rtsp":
        options |= {"rtsp_transport": "tcp", "allowed_media_types": "video"}
    else:  # which has no timestamps of its own
        options |= {"use_wallclock_as_timestamps": "1", "headers": f"Host: {host_header}\r\n"}
        options["http_proxy"] = "none"  # or FFmpeg would take one from the environment
    cause = ""
    try:
        with av.open(url, format=kind, container_options=options, timeout=TIMEOUT_S) as container:
            yield Stream(container)
    except av.FFmpegError as error:
        cause = _REFUSALS.get(type(error), _NOT_VIDEO[kind])
    if cause:
        raise BadInputError(cause)
