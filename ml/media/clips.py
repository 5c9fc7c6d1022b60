"""H.264 in MP4, which every browser plays."""

from collections.abc import Iterable
from contextlib import closing
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import av

from ml.detection.boxes import Pixels
from ml.errors import BadInputError

_TICK = Fraction(1, 1000)
# Whole up to its last few seconds at any moment, so that it plays while it grows and after a crash.
_GROWING = {"movflags": "frag_keyframe+empty_moov+default_base_moof", "flush_packets": "1"}


class Writer:
    def __init__(self, to: Any, like: Pixels, quality: int, grows: bool = False) -> None:
        """`to` is a path or, for a video that grows, anything that can be written to."""
        flags = _GROWING if grows else {"movflags": "faststart"}
        self.file = av.open(to, "w", "mp4", container_options=flags)
        options = {"preset": "superfast", "crf": str(quality), "g": "30", "bf": "0"}
        options |= {"tune": "zerolatency", "g": "18"} if grows else {}
        self.stream = self.file.add_stream("libx264", options=options, time_base=_TICK)
        encoder = self.stream.codec_context
        encoder.height, encoder.width = like.shape[:2]
        encoder.pix_fmt, encoder.thread_count, encoder.time_base = "yuv420p", 1, _TICK

    def add(self, time_s: float, pixels: Pixels) -> None:
        frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
        frame.pts, frame.time_base = round(time_s / _TICK), _TICK
        self.file.mux(self.stream.encode(frame))

    def close(self) -> None:
        with self.file:
            self.file.mux(self.stream.encode())


def write(path: Path, timed: Iterable[tuple[float, Pixels]], quality: int = 25) -> float:
    """The file appears whole or not at all. Returns the time of its first picture."""
    pictures = iter(timed)
    if not (first := next(pictures, None)):
        raise BadInputError("There are no pictures to make a clip of.")
    draft = path.with_suffix(".draft")
    with closing(Writer(draft, first[1], quality)) as writer:
        for time_s, pixels in chain([first], pictures):
            writer.add(time_s - first[0], pixels)
    draft.replace(path)
    return first[0]
