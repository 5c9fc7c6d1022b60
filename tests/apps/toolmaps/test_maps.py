"""From an upload to pins, hazards and exports."""

import csv
import io

import numpy as np
import pytest
from PIL import Image

from ml.media import clouds
from tests import rooms, walls
from tests.apps.cast import body, work


def fetched(acme, path):
    response = acme.owner.get(acme.api + path)
    assert response.status_code == 200
    return body(response)


def pinned(acme, scan, at, label="hammer"):
    return acme.post("pins/", scan=scan["id"], label=label, plan_m=at)


def hazards(acme):
    return [pin["id"] for pin in acme.get("hazards/")]


def test_a_scan_becomes_a_map_whose_corrections_outlast_another_analysis(
    acme, scanned, room, django_capture_on_commit_callbacks
):
    scan = scanned(rooms.zipped(room.folder))
    first, second, third = pins = acme.get("pins/", scan=scan["id"])
    assert sorted(pin["label"] for pin in pins) == sorted(rooms.LYING)
    assert all(0 < pin["plan_m"][2] < 0.2 and pin["uncertainty_m"] < 0.05 for pin in pins)
    assert 6 < scan["floor_m2"] < 4.8 * 3.6
    for picture in ("photo", "heat"):
        assert Image.open(io.BytesIO(fetched(acme, f"pins/{first['id']}/{picture}/"))).width > 300

    acme.post(
        "walkways/", scan=scan["id"], name="#aisle", outline=rooms.square(first["plan_m"], 0.06)
    )
    assert first["id"] in hazards(acme)
    acme.patch(f"pins/{first['id']}/", label="trowel")
    acme.post(f"pins/{second['id']}/reject/")
    acme.post(f"recordings/{scan['id']}/analyse/")
    with django_capture_on_commit_callbacks(execute=True):
        work()
    again = [(pin["id"], pin["label"], pin["decision"]) for pin in acme.get("pins/")]
    assert again == [
        (first["id"], "trowel", "corrected"),
        (second["id"], second["label"], "rejected"),
        (third["id"], third["label"], third["decision"]),
    ]
    assert first["id"] in hazards(acme) and fetched(acme, f"pins/{first['id']}/photo/")
    assert [each.name for each in acme.project.folder.files()].count("plan.png") == 1

    text = walls.text_of(fetched(acme, f"scans/{scan['id']}/pdf/"))
    assert all(said in text for said in ("1. Trowel", "Possible trip hazard", "#aisle"))
    assert f"2. {second['label'].capitalize()}" not in text
    acme.post(f"pins/{first['id']}/undo/")
    assert acme.get(f"pins/{first['id']}/")["label"] == first["label"]


def test_a_plain_photo_gives_pins_and_no_map(acme, scanned, room):
    scan = scanned((room.folder / "frame_00000.jpg").read_bytes(), "floor.jpg")
    pins = acme.get("pins/")
    assert (scan["kind"], scan["to_plan"]) == ("photos", None)
    assert pins and all(pin["box"] and pin["position_m"] is None for pin in pins)
    acme.post("walkways/", scan=scan["id"], name="A", outline=rooms.square((0, 0)), expect=400)
    assert fetched(acme, f"scans/{scan['id']}/pdf/").startswith(b"%PDF")


def test_only_a_tool_on_the_floor_in_or_near_a_walkway_is_a_hazard(acme, cloud):
    inside, near, *_ = (
        pinned(acme, cloud, at, label)["id"]
        for at, label in [
            ([0, 0, 0], "drill"),
            ([0.75, 0, 0.02], "hammer"),
            ([0.9, 0, 0], "hammer"),
            ([0, 0, 0.8], "knife"),
            ([0, 0.3, 0], "person"),
        ]
    )
    assert hazards(acme) == [] and acme.get("alerts/") == []
    walkway = acme.post("walkways/", scan=cloud["id"], name="A", outline=rooms.square((0, 0), 0.5))
    assert hazards(acme) == [inside, near] and walkway["scanned"] > 0.9
    (alert,) = acme.get("alerts/")
    assert alert["title"] == "2 possible trip hazards"

    deputy = acme.person("supervisor")
    assert acme.post(f"hazards/{inside}/assign/", assignee=deputy.user.email)["assignee"]
    assert b"1. Drill" in deputy.get(acme.pages + "hazards/?show=mine").content
    acme.post(f"hazards/{inside}/clear/", note="Put away", by=deputy)
    acme.patch(f"pins/{near}/", plan_m=[1.5, 0, 0])
    assert hazards(acme) == [] and acme.get("alerts/")[0]["state"] == "withdrawn"
    acme.post(f"hazards/{inside}/reopen/")
    assert hazards(acme) == [inside]
    acme.call("delete", f"walkways/{walkway['id']}/")
    assert hazards(acme) == []


def test_a_walkway_says_how_much_of_it_was_not_scanned(acme, cloud):
    edge = cloud["extent"][2]
    outline = [[edge - 2, -0.5], [edge + 2, -0.5], [edge + 2, 0.5], [edge - 2, 0.5]]
    assert (
        0.3 < acme.post("walkways/", scan=cloud["id"], name="A", outline=outline)["scanned"] < 0.52
    )


def test_a_bare_cloud_says_so_and_its_exports_keep_survey_millimetres(acme, cloud, tmp_path):
    assert b"no pictures to detect" in acme.owner.get(f"{acme.pages}scans/{cloud['id']}/").content
    position = [5_412_346.123, 6_123_457.456, 80.0]
    acme.post("pins/", scan=cloud["id"], label="saw", position_m=position)
    acme.post(
        "pins/", scan=cloud["id"], label="person", position_m=[position[0] + 2, *position[1:]]
    )
    acme.post("walkways/", scan=cloud["id"], name="=1+1", outline=rooms.square((0, 0), 3))
    text = fetched(acme, f"scans/{cloud['id']}/csv/").decode("utf-8-sig")
    saw, person = csv.DictReader(io.StringIO(text))
    assert [float(saw[f"{axis}_m"]) for axis in "xyz"] == position and saw["walkway"] == "'=1+1"
    assert (person["nearest_tool"], float(person["nearest_tool_m"])) == ("1", 2)
    (tmp_path / "out").write_bytes(fetched(acme, f"scans/{cloud['id']}/ply/"))
    points = clouds.read(tmp_path / "out").points
    assert abs(points[:-2] - rooms.corner(20_000, (5_412_345, 6_123_456, 80))).max() < 1e-4
    assert np.array_equal(points[-2], position)


@pytest.mark.parametrize(
    ("path", "fields"),
    [
        ("pins/", {"label": "hammer"}),
        ("pins/", {"label": "banana", "plan_m": [0, 0, 0]}),
        ("pins/", {"label": "hammer", "plan_m": [0, "nan", 0]}),
        ("pins/", {"label": "hammer", "position_m": [0, 0, 0]}),
        ("walkways/", {"name": "A", "outline": [[0, 0], [1, 1], [1, 0], [0, 1]]}),
        ("walkways/", {"name": "A", "outline": [[0, 0], [1, 1]]}),
    ],
)
def test_a_faulty_pin_or_walkway_is_refused(acme, cloud, path, fields):
    acme.post(path, scan=cloud["id"], expect=400, **fields)
    assert acme.get(path) == []


def test_a_file_that_is_no_scan_fails_with_the_cause_and_is_kept(acme, scanned):
    scan = scanned(rooms.zipped({"../frame_1.jpg": b""}))
    assert "outside its folder" in scan["job"]["error"] and not scan["kind"]
    assert fetched(acme, f"recordings/{scan['id']}/file/").startswith(b"PK")
    acme.call("get", f"scans/{scan['id']}/csv/", 400)
    assert b"0 tools" not in acme.owner.get(acme.pages + "scans/").content


def test_another_tenants_scan_takes_no_pin(rival, cloud):
    rival.post("pins/", scan=cloud["id"], label="saw", plan_m=[0, 0, 0], expect=400)


def test_a_tool_up_a_ramp_is_a_hazard_in_both_walkways_and_one_on_a_bench_is_not(acme, scanned):
    points = np.random.default_rng(0).random((40_000, 3)) * (10, 3, 0)
    points[:, 2] = (points[:, 0] - 5).clip(0) / 8
    points[(abs(points[:, :2] - (2, 1.5)) < 0.4).all(1), 2] = 0.8
    scan = scanned(rooms.ply(points), "ramp.ply")
    up, _ = (
        acme.post("pins/", scan=scan["id"], label="saw", position_m=at)
        for at in ([9, 1.5, 0.53], [2, 1.5, 0.83])
    )
    for outline in (rooms.square((0, 0), 9), rooms.square(up["plan_m"], 1)):
        acme.post("walkways/", scan=scan["id"], name="A", outline=outline)
    assert up["plan_m"][2] > 0.4 and hazards(acme) == [up["id"]]
    assert (
        acme.owner.get(f"{acme.pages}scans/{scan['id']}/").text.count("1 possible trip hazard. ")
        == 2
    )


def test_an_answered_item_returns_only_for_a_new_hazard(acme, cloud):
    first, _ = (pinned(acme, cloud, [x, 0, 0])["id"] for x in (0, 0.2))
    acme.post("walkways/", scan=cloud["id"], name="A", outline=rooms.square((0, 0), 1))
    acme.post(f"alerts/{acme.get('alerts/')[0]['id']}/answer/", state="resolved")
    acme.post(f"hazards/{first}/clear/")
    assert len(acme.get("alerts/")) == 1
    acme.patch(f"pins/{first}/", plan_m=[-0.8, 0, 0])
    assert len(acme.get("alerts/")) == 2 and first in hazards(acme)
