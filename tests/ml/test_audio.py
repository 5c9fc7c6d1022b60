import struct

import numpy as np
import pytest
import soundfile

from ml import cards
from ml.errors import BadInputError
from ml.media import audio, containers
from ml.sound import analyse
from tests import sounds

SITE = sounds.site()
FORMATS = {
    "a.wav": {"codec": "pcm_s24le", "rate": 96_000, "layout": "5.1"},
    "rf64.wav": {"codec": "pcm_f32le", "rate": 22_050, "rf64": "always"},
    "a.flac": {"codec": "flac", "rate": 48_000, "layout": "mono"},
    "a.m4a": {"codec": "aac"},
    "fast.m4a": {"codec": "aac", "movflags": "faststart"},
    "a.opus": {"codec": "libopus", "rate": 48_000},
    "a.webm": {"codec": "libopus", "rate": 48_000},
    "video.mp4": {"codec": "aac", "picture": True},
    "video.mkv": {"codec": "ac3", "picture": True},
}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    (folder / "a.ogg").write_bytes(sounds.wav(SITE, format="OGG"))
    (folder / "a.mp3").write_bytes(sounds.wav(SITE, format="MP3"))
    for name, options in FORMATS.items():
        sounds.encode(folder / name, SITE, **options)
    return folder


def heard(samples):
    return analyse.listener(cards.starter("sound")).spans(samples)


@pytest.mark.parametrize("name", [*FORMATS, "a.ogg", "a.mp3"])
def test_every_format_rate_and_layout_gives_the_same_spans(saved, name):
    samples = audio.read(saved / name)
    assert len(samples) == pytest.approx(len(SITE), abs=1600)
    sounds.assert_like([(s.label, s.start_s, s.end_s) for s in heard(samples)], heard(SITE), 0.4)


@pytest.mark.parametrize("name", [*FORMATS, "a.ogg", "a.mp3"])
def test_a_cut_off_file_says_so(saved, tmp_path, name):
    whole = (saved / name).read_bytes()
    (tmp_path / name).write_bytes(whole[: len(whole) * 2 // 3])
    with pytest.raises(BadInputError, match="cut off"):
        audio.read(tmp_path / name)


def test_a_recorder_that_could_not_know_the_length_is_no_cut_off_file(tmp_path):
    content = bytearray(sounds.wav(SITE))
    content[4:8], content[40:44] = struct.pack("<I", 0x80000024), struct.pack("<I", 0x80000000)
    (tmp_path / "piped.wav").write_bytes(content)
    assert len(audio.read(tmp_path / "piped.wav")) == len(SITE)
    (tmp_path / "bare.mp3").write_bytes(
        sounds.wav(SITE, format="MP3").replace(b"Xing", bytes(4), 1)
    )
    assert len(audio.read(tmp_path / "bare.mp3")) == pytest.approx(len(SITE), abs=3200)


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
def test_a_long_wav_files_large_packets_give_the_same_samples(tmp_path, subtype, monkeypatch):
    soundfile.write(tmp_path / "a.wav", SITE[:200_003], 22_050, subtype)
    small = audio.read(tmp_path / "a.wav")
    monkeypatch.setattr(containers, "_LONG_WAV_BYTES", 0)
    np.testing.assert_allclose(audio.read(tmp_path / "a.wav"), small, atol=1e-6)


def test_damage_in_a_long_packed_wav_file_costs_no_more_than_in_a_short_one(tmp_path, monkeypatch):
    soundfile.write(path := tmp_path / "a.wav", SITE[:400_000], 16_000, "MS_ADPCM")
    content = path.read_bytes()
    path.write_bytes(content[:20_000] + b"\xff" * 600 + content[20_600:])
    short = audio.read(path)
    monkeypatch.setattr(containers, "_LONG_WAV_BYTES", 0)
    np.testing.assert_array_equal(audio.read(path), short)


def test_a_channel_wired_backwards_does_not_cancel_the_other(tmp_path):
    (tmp_path / "a.wav").write_bytes(sounds.wav(np.stack([SITE, -SITE], axis=1) / 2))
    np.testing.assert_allclose(audio.read(tmp_path / "a.wav"), SITE / 2, atol=1e-4)


def test_damage_in_the_middle_does_not_move_what_follows(saved, tmp_path):
    content = bytearray((saved / "a.opus").read_bytes())
    content[100_000:130_000] = bytes(30_000)
    (tmp_path / "a.opus").write_bytes(content)
    assert len(audio.read(tmp_path / "a.opus")) == pytest.approx(len(SITE), abs=1600)


def test_what_is_not_sound_is_refused_by_cause(saved, tmp_path):
    (tmp_path / "list.wav").write_text(f"ffconcat version 1.0\nfile '{saved / 'a.wav'}'\n")
    (tmp_path / "long.wav").write_bytes(sounds.wav(np.zeros(100_000), rate=1))
    (tmp_path / "header.wav").write_bytes(sounds.wav(np.zeros(0)))
    sounds.encode(tmp_path / "mute.mp4", SITE, None, picture=True)
    for name, cause in {
        "list.wav": "not an audio",
        "long.wav": "longer than 25 hours",
        "header.wav": "holds no sound",
        "mute.mp4": "no sound track",
        "missing.wav": "No such file",
        ".": "folder",
    }.items():
        with pytest.raises(BadInputError, match=cause):
            audio.read(tmp_path / name)


def test_a_hole_in_an_mp3_is_refused_and_junk_at_its_end_is_not(saved, tmp_path):
    whole = (saved / "a.mp3").read_bytes()
    (tmp_path / "a.mp3").write_bytes(whole[:40_000] + bytes(20_000) + whole[60_000:])
    with pytest.raises(BadInputError, match="damaged at"):
        audio.read(tmp_path / "a.mp3")
    (tmp_path / "a.mp3").write_bytes(whole + bytes(20_000))
    assert len(audio.read(tmp_path / "a.mp3")) == pytest.approx(len(SITE), abs=1600)
