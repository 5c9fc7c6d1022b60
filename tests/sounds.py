"""Generated recordings with known truth."""

import io

import av
import numpy as np
import soundfile
import soxr

from ml.simulate import sounds
from ml.spans import Span

RATE = 16_000
# Two sounds that are told apart with ease, and that overlap.
PLAN = [Span("jackhammer", 5, 15), Span("reversing_beeper", 22, 34), Span("jackhammer", 30, 40)]


def site(plan=PLAN, duration_s=45, seed=5):
    return sounds.site(plan, duration_s, np.random.default_rng(seed))


def wav(samples, rate=RATE, **options):
    content = io.BytesIO()
    soundfile.write(content, samples, rate, **{"format": "WAV"} | options)
    return content.getvalue()


def encode(path, samples, codec, rate=44_100, layout="stereo", picture=False, tags=(), **options):
    """The samples as FFmpeg writes them, in the container that the path's ending names."""
    with av.open(str(path), "w", options=options) as container:
        container.metadata.update(tags)
        if picture:
            video = container.add_stream("mpeg4", 1, width=64, height=48)
        stream = container.add_stream(codec, rate, layout=layout) if codec else None
        for _ in range(len(samples) // RATE if picture else 0):
            container.mux(video.encode(av.VideoFrame(64, 48, "yuv420p")))
        if stream:
            channels = np.tile(soxr.resample(samples, RATE, rate), (stream.cctx.channels, 1))
            for at in range(0, channels.shape[1], 4096):
                part = np.ascontiguousarray(channels[:, at : at + 4096])
                frame = av.AudioFrame.from_ndarray(part, "fltp", layout)
                frame.sample_rate, frame.pts = rate, at
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
    return path


def assert_like(found, plan=PLAN, within_s=1.5):
    """`found` is (label, start, end) in order of start."""
    assert [label for label, *_ in found] == [span.label for span in plan], found
    for (_, start, end), span in zip(found, plan, strict=True):
        assert abs(start - span.start_s) < within_s and abs(end - span.end_s) < within_s, found
