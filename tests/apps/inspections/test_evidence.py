"""Marks, photos, witnesses and hold points, with no model."""

import hashlib

import numpy as np
import pytest

from ml.media import video
from ml.pose import blazepose
from tests import videos, walls
from tests.apps.cast import MONDAY_9AM, ts, work

NINE, DAY = ts(MONDAY_9AM), 86400


def test_marks_photos_and_a_witness_over_three_days_pass_and_reach_the_chart(acme, wall, film):
    assert wall.get()["state"] == "not_started"
    wall.mark(wall.upload(film), "pc")
    photo = wall.upload(walls.photo("2026:06:02 08:00:00"), "IMG_1.JPG", start=None)
    assert (photo["kind"], photo["start"]) == ("photo", "2026-06-02T08:00:00.000+01:00")
    wall.mark(photo, "m")
    assert (wall.get()["state"], wall.check()[0]) == ("under_way", "inconclusive")
    wall.witness("sc", NINE + 2 * DAY)
    assert (wall.get()["state"], wall.check()) == ("to_review", ("pass",))
    *_, lane = acme.get("timeline/", start=NINE, end=NINE + 3 * DAY)["lanes"]
    assert lane["is_steps"] and {row["label"] for row in lane["rows"]} == {*walls.STEPS.values()}
    assert not any(day["activities"] for day in acme.get("totals/", start=NINE, end=NINE + DAY))
    assert acme.get("alerts/") == []


def test_a_step_is_missing_only_once_somebody_has_watched_all_its_time(acme, wall, film):
    footage = wall.upload(film)
    assert footage["sha256"] == hashlib.sha256(film).hexdigest() and footage["people"] == 0
    assert wall.check()[:2] == ("inconclusive", ("nobody", "Surface preparation"))
    wall.mark(footage, "pcsc", 2)
    assert wall.check() == ("inconclusive", ("nobody", "Mesh covering"))
    acme.patch(f"footage/{footage['id']}/", is_watched=True)
    assert wall.check() == ("fail", ("missing", "Mesh covering"))
    assert "no evidence of Mesh" in wall.do("decide", 400, decision="pass", reason="Sure")["detail"]


def test_watching_through_holds_only_for_the_steps_that_were_looked_for(acme, wall, film):
    footage = wall.upload(film)
    wall.mark(footage, "pmsc", 2)
    acme.patch(f"footage/{footage['id']}/", is_watched=True)
    steps = [*walls.PLASTER["steps"][:3], {"name": "Beading"}, *walls.PLASTER["steps"][3:]]
    acme.call("put", f"methods/{wall.get()['method']}/", name="Plastering", steps=steps)
    acme.patch(f"spans/{acme.get('spans/')[1]['id']}/", end=NINE + 3)
    wall.by.post(f"{acme.pages}{wall.path}update/")
    assert wall.check()[0] == "inconclusive" and "I have watched it all" in wall.page()


def test_a_video_that_is_cut_off_cannot_be_signed(acme, wall, film):
    footage = wall.upload(film[: film.index(b"mdat") + (len(film) - film.index(b"mdat")) // 2])
    wall.witness("pmsc")
    wall.do("decide", decision="pass")
    (refusal,) = acme.call("post", "reports/", 400, inspections=[wall.id])["refusals"]
    assert "cut off" in footage["job"]["error"] and "take it out" in refusal


def test_a_correction_on_the_chart_or_a_new_start_time_changes_the_verdict(acme, wall, film):
    first, second = wall.upload(film), wall.upload(film, start=NINE + 60)
    (_, mesh), _ = wall.mark(first, "pm"), wall.mark(second, "sc")
    assert wall.check() == ("pass",)
    acme.patch(f"footage/{second['id']}/", start=NINE - 60)
    assert wall.check()[0] == "fail"
    acme.patch(f"footage/{second['id']}/", start=NINE + 60)
    acme.post(f"spans/{mesh['id']}/undo/")
    assert wall.check()[0] == "inconclusive"


def test_one_recording_serves_several_walls_each_by_its_own_part(acme, new_wall, film):
    one, two = new_wall("Wall 1"), new_wall("Wall 2")
    footage = one.upload(film)
    one.mark(footage, "pmscpsmc")
    two.do("recordings", recordings=[footage["id"]])
    for wall, part in ((one, {"to_s": 4}), (two, {"from_s": 4})):
        acme.patch(f"uses/{wall.get()['uses'][0]['id']}/", **part)
    assert (one.check()[0], two.check()[0]) == ("pass", "fail")
    assert "evidence" in acme.call("delete", f"recordings/{footage['id']}/", 400)["detail"]
    assert acme.owner.get(f"{acme.api}footage/{footage['id']}/picture/").status_code == 200


def test_work_may_pass_a_hold_point_only_after_its_release(new_wall):
    method = {"name": "Held", "steps": [{"name": "a", "is_hold_point": True}, {"name": "b"}]}
    early, late = new_wall("Early", method), new_wall("Late", method)
    for wall, released in ((early, NINE + 700), (late, NINE + 1300)):
        wall.witness("a")
        assert wall.get()["state"] == "hold_point"
        wall.do("release", step="a", at=released)
        wall.do("release", 400, step="a")
        wall.witness("b", NINE + 1200)
    assert (early.check(), late.check()) == (("pass",), ("fail", ("hold_point", "a")))


def test_a_new_version_reaches_only_inspections_that_have_not_begun(acme, new_wall):
    begun, waiting = new_wall("Begun"), new_wall("Waiting")
    begun.witness("pmsc")
    path = f"methods/{begun.get()['method']}/"
    assert acme.call("put", path, **walls.PLASTER)["version"] == 1
    longer = [*walls.PLASTER["steps"], {"name": "Sanding"}]
    assert acme.call("put", path, name="Plastering", steps=longer)["version"] == 2
    assert (begun.get()["version"], begun.check(), waiting.get()["version"]) == (1, ("pass",), 2)
    begun.by.post(f"{acme.pages}{begun.path}update/")
    assert begun.check() == ("inconclusive", ("unrecorded", "Sanding"))
    acme.call("delete", path, 400)


def test_a_practice_is_graded_and_stays_out_of_the_record(acme, wall, as_wall, film, download):
    practice = as_wall(acme.post("inspections/", trainee="Apprentice", method=wall.get()["method"]))
    footage = practice.upload(film)
    practice.mark(footage, "psc")
    assert "Grade: 3 of 4" in practice.page()
    practice.do("decide", 400, decision="pass", reason="Good")
    wall.do("recordings", 400, recordings=[footage["id"]])
    assert b"Apprentice" not in download("inspections/csv/") and acme.get("spans/") == []
    assert not any(
        lane["rows"] for lane in acme.get("timeline/", start=NINE, end=NINE + 9)["lanes"]
    )
    assert acme.get("examples/") == []


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mp4", b"not a video", "not a video or a picture"),
        ("a.csv", b"time_s,nose_x,nose_y\n0,1,2", "no right_shoulder"),
        ("a.csv", b"a,b\n1,2", "a.csv has no header"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause_and_cannot_be_signed(
    acme, wall, name, content, cause
):
    assert cause in wall.upload(content, name)["job"]["error"] and cause in wall.page()
    wall.witness("pmsc")
    wall.do("decide", decision="pass")
    (refusal,) = acme.call("post", "reports/", 400, inspections=[wall.id])["refusals"]
    assert "take it out" in refusal


def test_a_phones_video_and_photo_are_shown_upright_in_any_browser(wall, film, tmp_path, download):
    turned = videos.recoded(tmp_path / "wall.mp4", tmp_path / "a.mov", "libx265", turn=90)
    shown = tmp_path / "shown.mp4"
    shown.write_bytes(download(f"footage/{wall.upload(turned.read_bytes())['id']}/picture/"))
    assert video.plays_in_browsers(shown) and not video.plays_in_browsers(turned)
    assert video.frame_at(shown, 4).to_ndarray(format="rgb24") == pytest.approx(
        np.full((90, 160, 3), 100), abs=4
    )
    photo = wall.upload(walls.photo("2026:06:02 08:00:00", "HEIF"), "IMG_2.HEIC", start=None)
    assert photo["start"] and download(f"footage/{photo['id']}/picture/")[:2] == b"\xff\xd8"


def test_without_the_pose_model_video_is_still_marked_and_signed(wall, film, tmp_path, monkeypatch):
    monkeypatch.setattr(blazepose, "path", lambda: tmp_path / "absent")
    footage = wall.upload(film)
    assert wall.check()[1] == ("unrecorded", "Surface preparation") and footage["people"] is None
    wall.mark(footage, "pmsc")
    wall.do("decide", decision="pass")
    work()
    assert wall.sign()["sha256"]
