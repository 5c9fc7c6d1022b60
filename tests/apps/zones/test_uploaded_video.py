import io
import json
import zipfile

import av
import pytest

from ml.simulate import examples
from tests.apps.cast import MONDAY_9AM, body, ts, work
from tests.cameras import TRENCH, UNDER_THE_TRACKS
from tests.videos import recoded

DAY = {"start": "2026-06-01T08:59", "end": "2026-06-01T09:02"}


def fetched(acme, url):
    return body(acme.owner.get(url))


def test_a_dig_in_h265_is_one_item_to_review_with_a_clip_that_browsers_play(
    acme, rendered, tmp_path
):
    acme.film(recoded(rendered("dig"), tmp_path / "dig.mkv", "libx265"))
    (alert,) = acme.get("alerts/")
    assert (alert["kind"], alert["title"], alert["is_alarm"]) == (
        "digging",
        "Digging in Gas main",
        False,
    )
    assert alert["clip_lead_s"] == pytest.approx(10, abs=0.3)
    with av.open(io.BytesIO(fetched(acme, alert["clip"]))) as clip:
        assert (clip.streams.video[0].cctx.name, clip.streams.video[0].cctx.pix_fmt) == (
            "h264",
            "yuv420p",
        )
        assert [frame.time for frame in clip.decode()][-1] == pytest.approx(14, abs=0.6)
    assert fetched(acme, alert["still"]).startswith(b"\xff\xd8")

    span = acme.get("spans/")[0]
    assert span["label"] == "digging" and fetched(acme, span["picture_url"]).startswith(b"\xff\xd8")
    sound, camera = acme.get("timeline/", **DAY)["lanes"]
    assert len(sound["unrecorded"]) == 1, "a camera hears nothing"
    assert camera["is_camera"] and camera["unrecorded"][0][1] == pytest.approx(ts(MONDAY_9AM))
    (day,) = acme.get("totals/", **DAY)
    assert day["recorded_s"] == 0 and day["watched_s"] > 30 > day["activities"]["digging"] > 2


def test_the_zone_is_tested_where_the_bucket_is_and_redrawing_it_looks_again(acme, rendered):
    acme.film(rendered("dig"), UNDER_THE_TRACKS)
    assert acme.get("alerts/") == [] and acme.get("spans/")
    zone = f"zones/{acme.get('zones/')[0]['id']}/"
    for outline, state in ((TRENCH, "open"), (UNDER_THE_TRACKS, "withdrawn")):
        acme.patch(zone, outline=outline)
        work()
        assert [alert["state"] for alert in acme.get("alerts/")] == [state]


def test_a_video_of_another_view_is_searched_all_over(acme, rendered, tmp_path):
    camera, _ = acme.film(rendered("idle"), UNDER_THE_TRACKS)
    elsewhere = examples.write(tmp_path / "a.mp4", examples.trench((512, 288), "crouch"), 2, seed=3)
    acme.upload(elsewhere.read_bytes(), "a.mp4", camera=camera["id"])
    (alert,) = acme.get("alerts/")
    assert "The camera has moved" in alert["summary"]


def test_only_a_wrong_alert_keeps_its_frames(acme, rendered):
    for state in ("wrong", "resolved"):
        acme.film(rendered("crouch"))
        acme.post(f"alerts/{acme.get('alerts/')[0]['id']}/answer/", state=state)
    resolved, wrong = acme.get("alerts/")
    assert wrong["kind"] == "crouching" and not resolved["frames"]
    with zipfile.ZipFile(io.BytesIO(fetched(acme, wrong["frames"]))) as frames:
        found = json.loads(frames.read("found.json"))
        assert len(found) >= 5 and set(found) < set(frames.namelist())


def test_a_damaged_file_fails_alone_and_says_why(acme, rendered):
    whole = rendered("idle").read_bytes()
    camera, good = acme.film(rendered("idle"))
    for content, cause in ((whole[: len(whole) // 2], "cut off"), (b"text" * 99, "not a video")):
        assert cause in acme.upload(content, "a.mp4", camera=camera["id"])["job"]["error"]
    assert "no video track" in acme.upload(camera=camera["id"])["job"]["error"]
    assert good["job"]["state"] == "done" and acme.get("alerts/") == []


@pytest.mark.parametrize(
    ("outline", "reason"),
    [
        ([], "three corners"),
        ([[0.1, 0.1]] * 3, "three corners"),
        ([[0, 0], [1, 1], [1, 0], [0, 1]], "crosses itself"),
        ([[0, 0], [0.5, 0.5], [1, 1]], "is empty"),
        ([[0, 0], [640, 0], [0, 360]], "fractions"),
        ([[0, 0], [1, "a"], [0, 1]], "two numbers"),
    ],
)
def test_a_bad_outline_is_refused_with_the_reason(acme, outline, reason):
    camera = acme.post("cameras/", name="Gate")["id"]
    assert (
        reason
        in acme.post("zones/", expect=400, camera=camera, name="A", outline=outline)["detail"]
    )


def test_another_tenants_camera_cannot_be_drawn_on_or_uploaded_to(acme, rival):
    theirs = rival.post("cameras/", name="Gate")["id"]
    acme.post("zones/", expect=400, camera=theirs, name="A", outline=TRENCH)
    acme.post("uploads/", expect=400, camera=theirs, name="a.mp4", size=1)
    assert rival.get("sensors/") == [], "a camera is not a microphone"
