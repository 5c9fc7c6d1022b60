from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from ml import cards
from ml.detection import boxes
from ml.errors import BadInputError
from ml.excavation import episodes, guard, spotting
from ml.excavation.analyse import analyse_file
from ml.excavation.classes import ROWS
from ml.media import pictures, streams, video
from ml.simulate import examples, site
from tests.videos import recoded


def analysed(path):
    return analyse_file(path, cards.starter("excavation"), None, lambda _: None)


def alerts(path):
    return [(alert["kind"], alert["time_s"]) for alert in analysed(path)["alerts"]]


@pytest.mark.parametrize("turn", [90, 180, 270])
def test_a_video_is_turned_upright(rendered, tmp_path, turn):
    turned = recoded(rendered("idle"), tmp_path / "a.mp4", turn=turn, keep=lambda s: s < 1)
    ours, theirs = (
        video.upright(next(video.frames(p))[1], 512) for p in (turned, rendered("idle"))
    )
    assert np.abs(ours.astype(int) - theirs).mean() < 4


def test_times_come_from_timestamps_whatever_the_rate_and_the_first_stamp(rendered, tmp_path):
    def keep(time_s):
        return time_s > 9 or time_s % 2 == 0

    ((kind, time_s),) = alerts(rendered("dig"))
    uneven = recoded(rendered("dig"), tmp_path / "a.ts", keep=keep, zero_s=900)
    assert alerts(uneven) == [(kind, pytest.approx(time_s, abs=1))]


def test_recordings_joined_end_to_end_run_on(rendered, tmp_path):
    part = recoded(rendered("idle"), tmp_path / "a.ts")
    part.write_bytes(part.read_bytes() * 2)
    times_s = [time_s for time_s, _ in video.frames(part)]
    assert times_s == sorted(times_s) and times_s[-1] == pytest.approx(21.5, abs=0.6)


def test_a_photo_is_read_upright_whatever_its_depth(tmp_path):
    grey = np.tile(np.arange(0, 250, 10, dtype=np.uint8), (10, 1))
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(grey)).save(tmp_path / "turned.png", exif=exif)
    Image.fromarray(grey.astype(np.uint16) * 256).save(tmp_path / "deep.png")
    for name in ("turned.png", "deep.png"):
        assert (pictures.read(tmp_path / name)[..., 1] == grey).all()
    (tmp_path / "cut.png").write_bytes((tmp_path / "deep.png").read_bytes()[:60])
    with pytest.raises(BadInputError, match="cannot be read"):
        analysed(tmp_path / "cut.png")


def test_a_streams_times_ignore_network_delay_and_falling_behind_is_an_error():
    clock, delays_s = streams.Clock(), [0.9, 0.1, 0.6, 2.0, 0.1]
    placed = [clock.place(50 + n, 1000 + n + delay_s) for n, delay_s in enumerate(delays_s)]
    assert placed[1:] == pytest.approx([1001.1, 1002.1, 1003.1, 1004.1], abs=0.01)
    with pytest.raises(BadInputError, match="fell behind"):
        clock.place(55, 1020)


def test_the_real_clips(real_data):
    clips = real_data / "excavation" / "videos"
    digs_s = [
        s for kind, s in alerts(clips / "mining_excavator_loading_truck.mp4") if kind == "digging"
    ]
    assert min(digs_s) > 18.5 and any(30.5 <= s <= 51 or s >= 66 for s in digs_s)
    assert alerts(clips / "bucket_digging_closeup.mp4")
    assert alerts(real_data / "steps" / "videos" / "warehouse_worker_walking.mp4") == []


def test_a_small_machines_parts_are_placed_from_the_cameras_own_pixels():
    film, rng = examples.trench((1024, 576)), np.random.default_rng(0)
    film = replace(film, camera=replace(film.camera, focal=0.7))
    sharp = next(film.frames(rng, site.ground(rng, film.camera.size), 1))
    asked, detector = [], guard.eyes(cards.starter("excavation")).detector
    found = spotting.detect(
        detector, pictures.shrunk(sharp, 512), lambda px: asked.append(px) or sharp
    )
    truth = episodes.true_boxes(film, np.zeros(3))[0, :, :4]
    assert asked == [1024]
    for part in ("cabin", "forearm", "excavator"):
        assert boxes.iou(found.of([part]).xyxy, truth[[ROWS.index(part)]]).max() > 0.6
