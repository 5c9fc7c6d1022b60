"""A live camera's recording, with the real model. Stick figures stand in for the pose model."""

import time

import av
import numpy as np
import pytest

from apps.cameras.models import Camera
from apps.inspections import filming
from apps.watch.recorder import Take
from ml.pose import footage
from ml.pose.crew import Frame
from ml.simulate import procedures
from tests import walls
from tests.apps.cast import work


@pytest.fixture
def camera(acme):
    acme.post("cameras/", name="Room 2")
    with acme.inside():
        Camera.objects.update(sealed="an address")
        return Camera.objects.get()


@pytest.fixture
def filmed(acme, camera, clock, monkeypatch):
    """Returns the truth, and how far the work had come when the first alert was raised."""

    def filmed(order):
        poses, spans = procedures.acted(np.random.default_rng(99), order, 6)
        zero_ts, alerted_s = time.time(), []

        def posed(pictures):
            for (time_s, _), joints in zip(pictures, poses.joints, strict=True):
                clock.move_to(zero_ts + time_s)
                yield Frame(time_s, joints[None], 1)
                alerted_s.extend([time_s] * len(acme.get("alerts/") if not alerted_s else []))

        monkeypatch.setattr(footage, "frames", posed)
        picture = av.VideoFrame.from_ndarray(np.zeros((48, 64, 3), np.uint8))
        with acme.inside():
            Take(camera, zero_ts).run((zero_ts + time_s, picture) for time_s in poses.times_s)
        return spans, alerted_s

    return filmed


def test_a_skipped_step_alarms_while_the_work_goes_on_and_the_video_is_kept(
    acme, new_wall, camera, with_model, filmed, download
):
    with_model()
    wall = new_wall(method=walls.FIGURES)
    wall.do("camera", camera=camera.pk)
    spans, (alerted_s,) = filmed(["brush", "level", "background"])
    assert 0 < alerted_s - spans[3].start_s < 8
    wall.do("decide", 400, decision="pass", reason="It is still recording")
    wall.do("camera", camera=None)
    work()
    (alert,), (kept,) = acme.get("alerts/"), acme.get("footage/")
    assert (alert["title"], alert["is_alarm"], alert["state"]) == ("Fix not seen", True, "open")
    assert wall.check() == ("fail", ("missing", "Fix")) and len(acme.get("spans/")) == 2
    assert kept["sha256"] and kept["duration_s"] == pytest.approx(spans[-1].end_s, abs=0.3)
    wall.fail()
    assert "from the portal's clock" in walls.text_of(download(f"reports/{wall.sign()['id']}/pdf/"))
    assert acme.get("alerts/")[0]["state"] == "withdrawn"


def test_the_right_order_raises_nothing(acme, new_wall, camera, with_model, filmed):
    with_model()
    wall = new_wall(method=walls.FIGURES)
    wall.do("camera", camera=camera.pk)
    assert filmed([*procedures.ORDER, "background"])[1] == [] and wall.check() == ("pass",)


def test_witnessed_steps_alarm_once_and_only_with_a_live_camera(acme, new_wall, camera):
    live, filed = new_wall("Live"), new_wall("Filed")
    live.do("camera", camera=camera.pk)
    for wall in (live, filed):
        wall.witness("pcs")
    (alert,) = acme.get("alerts/")
    assert (alert["title"], alert["place"]) == ("Mesh covering not seen", "Live, Whole site")
    acme.post(f"alerts/{alert['id']}/answer/", state="resolved")
    live.witness("s", time.time() - 700)
    assert len(acme.get("alerts/")) == 1


def test_what_a_dead_watcher_was_recording_is_finished_and_kept(acme, wall, camera, clock, film):
    wall.do("camera", camera=camera.pk)
    with acme.inside():
        filming.begin(camera, time.time()).recording.original.write(film)
    for waited_s, is_finished in ((60, False), (90, True)):
        clock.shift(waited_s)
        filming.sweep()
        work()
        assert bool(acme.get("footage/")[0]["sha256"]) == is_finished
