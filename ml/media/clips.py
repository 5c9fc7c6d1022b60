"""H.264 in MP4, which every browser plays."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av

from ml.detection.boxes import Pixels
from ml.errors import BadInputError

_TICK = Fraction(1, 1000)


def write(path: Path, timed: Iterable[tuple[float, Pixels]], quality: int = 25) -> float:
    """The file appears whole or not at all. Returns the time of its first picture."""
    pictures = iter(timed)
    if not (first := next(pictures, None)):
        raise BadInputError("There are no pictures to make a clip of.")
    draft = path.with_suffix(".draft")
    with av.open(draft, "w", "mp4", container_options={"movflags": "faststart"}) as file:
        options = {"preset": "superfast", "crf": str(quality), "g": "30", "bf": "0"}
        stream = file.add_stream("libx264", options=options, time_base=_TICK)
        encoder = stream.codec_context
        encoder.height, encoder.width = first[1].shape[:2]
        encoder.pix_fmt, encoder.thread_count, encoder.time_base = "yuv420p", 1, _TICK
        for time_s, pixels in chain([first], pictures):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base = round((time_s - first[0]) / _TICK), _TICK
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    draft.replace(path)
    return first[0]
