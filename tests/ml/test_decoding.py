"""Frames that are picked from a file are those that decoding all of it would give."""

from fractions import Fraction

import av
import numpy as np
import pytest

from ml.media import decoding, video
from ml.media.reel import Reel

X265 = "log-level=none:keyint=24:scenecut=0:pools=none:frame-threads=1"
CAMERA = "libx264", {"g": "24", "bf": "0", "sc_threshold": "0"}
ENCODINGS = {
    "camera.mp4": CAMERA,
    "camera.ts": CAMERA,
    "phone.mp4": ("libx264", {"g": "24", "sc_threshold": "0"}),
    "phone.ts": ("libx264", {"g": "24", "sc_threshold": "0"}),
    "open.mkv": ("libx264", {"x264-params": "keyint=24:open-gop=1:scenecut=0:b-adapt=0"}),
    "open.ts": ("libx264", {"x264-params": "keyint=24:open-gop=1:scenecut=0:bframes=0"}),
    "gradual.ts": ("libx264", {"x264-params": "keyint=24:intra-refresh=1:bframes=0"}),
    "hevc.mp4": ("libx265", {"x265-params": X265}),
    "hevc.ts": ("libx265", {"x265-params": f"{X265}:bframes=0"}),
    "old.avi": ("mpeg4", {"g": "24", "bf": "2"}),
    "old.mpg": ("mpeg2video", {"g": "24", "bf": "2"}),
    "stills.mkv": ("ffv1", {"g": "1"}),
}


def drifting(folder, name, count=250):
    ground = (
        np.random.default_rng(0).integers(0, 255, (8, 12, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    )
    codec, options = ENCODINGS[name]
    with av.open(folder / name, "w") as file:
        stream = file.add_stream(codec, 25, dict(options), width=96, height=64, pix_fmt="yuv420p")
        for number in range(count):
            frame = av.VideoFrame.from_ndarray(np.roll(ground, number, 1))
            frame.pts, frame.time_base = number, Fraction(1, 25)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return folder / name


def seen(timed):
    return [(round(time_s, 3), hash(frame.to_ndarray().tobytes())) for time_s, frame in timed]


@pytest.fixture
def packets(monkeypatch):
    """Those that have been decoded."""
    given, decoded = [], decoding.decoded
    monkeypatch.setattr(decoding, "decoded", lambda by, one: given.append(one) or decoded(by, one))
    return given


@pytest.mark.parametrize("name", ENCODINGS)
def test_the_same_frames_are_picked_however_it_was_encoded(tmp_path, name):
    path = drifting(tmp_path, name)
    if path.suffix == ".ts":
        path.write_bytes(path.read_bytes() * 2)
    for every_s in (0.1, 0.35, 0.7, 3):
        picked = seen(video.frames(path, every_s))
        assert len(picked) > 3 and picked == seen(video.thinned(video.frames(path), every_s))


@pytest.mark.parametrize("name", ["camera.ts", "phone.ts", "hevc.ts"])
def test_a_joined_recording_that_starts_between_key_frames_is_read_to_its_end(tmp_path, name):
    whole = drifting(tmp_path, name).read_bytes()
    for cut in range(40, 140, 17):
        (path := tmp_path / name).write_bytes(whole + whole[cut * 188 :])
        every, picked = seen(video.frames(path)), seen(video.frames(path, 0.35))
        assert 14 < every[-1][0] < 20 and picked == seen(video.thinned(video.frames(path), 0.35))
        assert Reel(path, 0.35, 96).between(13, 14)[0][0] == pytest.approx(13, abs=0.05)


def test_looks_fall_into_step_with_the_key_frames_of_a_joined_recording(tmp_path):
    path = drifting(tmp_path, "camera.ts")
    path.write_bytes(path.read_bytes() * 2)
    picked, every = seen(video.frames(path, 0.48)), seen(video.frames(path))
    steps_s = np.diff([time_s for time_s, _ in picked]).round(2)
    assert set(picked) < set(every) and set(every[298::24]) < set(picked)
    assert (steps_s != 0.48).sum() == 1 and abs(steps_s - 0.48).max() <= 0.24


def test_what_follows_the_last_look_before_a_key_frame_is_not_decoded(tmp_path, packets):
    reading = video.Reading(drifting(tmp_path, "camera.mp4"), 0.48)
    assert len(list(reading.frames())) == 21 and reading.read_s == pytest.approx(10)
    assert len(packets) < 170


@pytest.mark.parametrize("name", ["camera.mp4", "phone.mp4"])
def test_a_reel_jumps_to_each_stretch_and_keeps_what_two_share(tmp_path, name, packets):
    reel = Reel(drifting(tmp_path, name, 1000), 0.2, 96)
    stretches = [reel.between(*edges) for edges in ((20, 22), (21, 23), (39, 45))]
    assert len(packets) < 250
    every = {round(t, 2): video.upright(f, 96) for t, f in video.frames(tmp_path / name)}
    assert [(its[0][0], its[-1][0]) for its in stretches] == pytest.approx(
        np.array([(20, 22), (21, 23), (39, 39.8)])
    )
    assert all((pixels == every[round(t, 2)]).all() for its in stretches for t, pixels in its)
