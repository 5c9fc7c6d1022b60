"""The same video, as other recorders would have saved it."""

from fractions import Fraction

import av
import numpy as np

from ml.media import video


def recoded(source, path, codec="libx264", turn=0, keep=lambda time_s: True, zero_s=0):
    """With `turn`, it is stored lying on its side, with a note to turn it upright."""
    with av.open(path, "w") as file:
        options = {"preset": "ultrafast", "crf": "20"}
        stream = file.add_stream(codec, options=options)
        stream.codec_context.time_base = Fraction(1, 1000)
        if turn:
            stream.set_display_rotation(turn)
        for time_s, frame in video.frames(source):
            if keep(time_s):
                pixels = np.rot90(frame.to_ndarray(format="rgb24"), -turn // 90).copy()
                if not stream.codec_context.is_open:
                    stream.cctx.height, stream.cctx.width = pixels.shape[:2]
                stored = av.VideoFrame.from_ndarray(pixels)
                stored.pts, stored.time_base = round(1000 * (zero_s + time_s)), Fraction(1, 1000)
                file.mux(stream.encode(stored))
        file.mux(stream.encode())
    return path
