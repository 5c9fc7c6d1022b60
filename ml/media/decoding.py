"""From a video's packets to its frames, leaving out the work that no wanted frame depends on."""

import math
from collections.abc import Callable, Iterable, Iterator

import av
from av.video.codeccontext import VideoCodecContext
from av.video.frame import PictureType, VideoFrame

_MOST_WAITING_BYTES = 32 * 2**20


def decoded(decoder: VideoCodecContext, packet: av.Packet | None) -> list[VideoFrame]:
    try:
        found = decoder.decode(packet)
    except av.InvalidDataError, av.error.PatchWelcomeError, av.error.ArgumentError:
        return []
    for frame in found:
        frame.opaque = float(decoder.sample_aspect_ratio or 1)
    return found


def sparingly(
    decoder: VideoCodecContext, packets: Iterable[av.Packet], wants: Callable[[float, bool], bool]
) -> Iterator[VideoFrame]:
    """Every frame that it `wants`, by its timestamp and whether it is a key, and some others.

    A packet waits until a later one is wanted, and is dropped if a key frame comes first. Some
    cameras refresh their picture by degrees from each key frame, so none waits until two of them
    have come out whole, or while one has not.
    """
    waiting, waiting_bytes, last_s = list[av.Packet](), 0, -math.inf
    unproven, proven = set[int | None](), 0

    def catch_up() -> Iterator[VideoFrame]:
        nonlocal proven
        for each in waiting:
            unproven.update([each.pts] * each.is_keyframe)
            for frame in decoded(decoder, each):
                if frame.pict_type == PictureType.I and frame.pts in unproven:
                    unproven.remove(frame.pts)
                    proven += 1
                yield frame
        waiting.clear()

    for packet in packets:
        before_s, last_s = last_s, _seconds(packet.dts, packet, last_s)
        if last_s < before_s - 1:  # recordings joined end to end
            yield from catch_up()
            yield from _drained(decoder) if decoder.has_b_frames else ()
            unproven.clear()
            proven = 0
        is_wanted = wants(_seconds(packet.pts, packet, math.inf), packet.is_keyframe)
        # Frames that follow a key frame may be shown before it, and depend on earlier ones.
        is_cut = packet.is_keyframe and not (is_wanted and decoder.has_b_frames)
        if waiting and is_cut and packet.pts is not None:
            waiting.clear()
            # Starting again costs as much as a frame, and H.264 in order can do without.
            yield from _drained(decoder) if decoder.has_b_frames or decoder.name != "h264" else ()
        waiting_bytes = packet.size + waiting_bytes * bool(waiting)
        waiting.append(packet)
        if is_wanted or unproven or proven < 2 or waiting_bytes > _MOST_WAITING_BYTES:
            yield from catch_up()


def _drained(decoder: VideoCodecContext) -> list[VideoFrame]:
    """The frames that it was holding back. It then starts afresh."""
    frames = decoded(decoder, None)
    decoder.flush_buffers()
    return frames


def _seconds(stamp: int | None, packet: av.Packet, otherwise_s: float) -> float:
    return otherwise_s if stamp is None else stamp * float(packet.time_base)
