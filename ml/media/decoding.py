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
    waiting, waiting_bytes, latest_s = list[av.Packet](), 0, -math.inf
    unproven, proven = set[int | None](), 0
    for packet in packets:
        stamp_s = math.inf if packet.pts is None else packet.pts * float(packet.time_base)
        is_join = stamp_s < latest_s - 1  # of recordings, end to end
        latest_s = stamp_s if is_join else max(latest_s, stamp_s)
        is_wanted = is_join or wants(stamp_s, packet.is_keyframe)
        # Frames that follow a key frame may be shown before it, and depend on earlier ones.
        is_cut = packet.is_keyframe and not (is_join or (is_wanted and decoder.has_b_frames))
        if waiting and is_cut:
            # Starting again costs as much as a frame, and H.264 in order can do without.
            if decoder.has_b_frames or decoder.name != "h264":
                yield from decoded(decoder, None)
                decoder.flush_buffers()
            waiting, waiting_bytes = [], 0
        waiting.append(packet)
        waiting_bytes += packet.size
        if is_wanted or unproven or proven < 2 or waiting_bytes > _MOST_WAITING_BYTES:
            for each in waiting:
                unproven |= {each.pts} if each.is_keyframe else set()
                for frame in decoded(decoder, each):
                    if frame.pict_type == PictureType.I and frame.pts in unproven:
                        unproven.remove(frame.pts)
                        proven += 1
                    yield frame
            waiting, waiting_bytes = [], 0
