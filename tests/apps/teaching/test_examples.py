import csv

import pytest

from apps.recordings.models import Span
from ml import datasets
from ml.detection import datasets as photos
from tests import rooms, sounds, teaching, walls, wrists
from tests.apps.cast import MONDAY_9AM, MONDAY_10PM, work
from tests.apps.crews.conftest import Crew


def rows_of(archive):
    listed = csv.DictReader(archive.read("labels.csv").decode("utf-8-sig").splitlines())
    return [(row["label"], row["start_s"], row["end_s"], row["checked"]) for row in listed]


def test_only_what_somebody_looked_at_becomes_a_negative(acme, teacher):
    heard = [sounds.wav(sounds.site(seed=seed)[: 20 * sounds.RATE]) for seed in (5, 6, 7, 5)]
    glanced, whole, _, again = (teacher.add("sound", each, "=a.wav") for each in heard)
    assert "here already" in again["problem"]
    assert [each["label"] for each in glanced["suggestions"]] == ["jackhammer"]
    teacher.label(glanced, marks=[], is_complete=False)
    assert [(row[0], row[3]) for row in rows_of(teacher.exported("sound"))] == [
        ("background", "jackhammer")
    ]
    marks = [{"label": "Nail gun", "start_s": 2, "end_s": 4}]
    teacher.label(glanced, marks=marks, is_complete=False)
    assert rows_of(teacher.exported("sound")) == [("nail_gun", "2.0", "4.0", "jackhammer nail_gun")]

    teacher.label(whole, marks=marks, is_complete=True)
    *_, before, after = rows_of(teacher.exported("sound"))
    assert (before[:3], after[:3]) == (("background", "0", "2.0"), ("background", "4.0", "20.0"))
    assert {"welding", "nail_gun"} <= set(before[3].split())
    for fault in (
        {"marks": [marks[0] | {"end_s": 99}]},
        {"revision": 0},
        {"tags": ["other"]},
        {"marks": [{}], "state": "skipped"},
    ):
        acme.patch(f"examples/{whole['id']}/", expect=400, **fault)


def test_corrections_follow_their_source_and_wrong_alerts_are_asked_about_first(acme, teacher):
    teacher.add("sound", teaching.whistle(0))
    recording = acme.upload(start=MONDAY_10PM)
    first, second, _ = acme.get("spans/")
    acme.patch(f"spans/{first['id']}/", label="nail_gun")
    acme.post(f"spans/{second['id']}/reject/")
    acme.post(f"alerts/{acme.get('alerts/')[0]['id']}/answer/", state="wrong")
    assert [each["reason"] for each in teacher.examples(state="waiting")][:2] == ["wrong", "upload"]
    assert [(row[0], row[3]) for row in rows_of(teacher.exported("sound"))] == [
        ("nail_gun", "jackhammer nail_gun"),
        ("background", "reversing_beeper"),
    ]
    rejected = teacher.examples(state="labelled", sense="sound")
    rejected = next(each for each in rejected if each["marks"][0]["label"] == "background")
    for said in ({"marks": [rejected["marks"][0] | {"end_s": 5}]}, {"is_complete": False}):
        teacher.label(rejected, **said)
    acme.post(f"spans/{first['id']}/undo/")
    assert [each["checked"] for each in teacher.examples(state="labelled")] == [
        ["reversing_beeper"]
    ]
    acme.call("delete", f"recordings/{recording['id']}/")
    assert [each["reason"] for each in teacher.examples()] == ["upload"]


def test_a_correction_comes_through_though_its_finding_was_skipped(acme, teacher):
    acme.upload()
    with acme.inside():
        Span.objects.update(score=0.7)
    for each in teacher.examples(state="waiting"):
        assert acme.patch(f"examples/{each['id']}/", state="skipped")["reason"] == "unsure"
    acme.patch(f"spans/{acme.get('spans/')[0]['id']}/", label="grinding")
    assert [row[0] for row in rows_of(teacher.exported("sound"))] == ["grinding"]


def test_more_like_this_finds_the_same_sound_in_a_recording(acme, teacher):
    acme.upload(start=MONDAY_9AM)
    beeps = sounds.site(seed=5)[23 * sounds.RATE : 28 * sounds.RATE]
    acme.post(f"examples/{teacher.add('sound', sounds.wav(beeps))['id']}/alike/")
    work()
    nearest = teacher.examples(state="waiting")[0]
    assert nearest["reason"] == "alike"
    assert "reversing_beeper" in {each["label"] for each in nearest["suggestions"]}


def test_a_wrong_camera_alert_teaches_only_the_frames_that_were_seen(
    acme, teacher, rendered, tmp_path
):
    acme.film(rendered("dig"))
    acme.post(f"alerts/{acme.get('alerts/')[0]['id']}/answer/", state="wrong")
    wrong = teacher.examples(sense="excavation")[0]
    assert (wrong["reason"], wrong["state"], wrong["frames"]) == ("wrong", "waiting", 4)
    assert "forearm" in {each["label"] for each in wrong["suggestions"]}
    assert acme.get("senses/excavation/")["examples"] == []
    teacher.label(wrong, marks=[], seen=[0, 3], is_complete=True)
    teacher.exported("excavation").extractall(tmp_path / "set")
    read = photos.load([tmp_path / "set"], ())
    assert [(len(each.boxes), "forearm" in each.checked) for each in read] == [(0, True)] * 2


def test_a_renamed_pin_is_an_example_of_its_new_name(acme, teacher, room, tmp_path):
    first = {path.name: path.read_bytes() for path in room.folder.glob("*_00000.*")}
    acme.upload(rooms.zipped(first), "a.zip", to="scan-uploads")
    pin = acme.get("pins/")[0]
    acme.patch(f"pins/{pin['id']}/", label="trowel")
    (example,) = teacher.examples(state="labelled")
    acme.patch(
        f"examples/{example['id']}/", marks=[example["marks"][0] | {"box": [0.1, 0.2, 0.8, 0.8]}]
    )
    teacher.exported("tools").extractall(tmp_path / "set")
    (photo,) = photos.load([tmp_path / "set"], ())
    assert (photo.labels, photo.checked) == ({"trowel"}, {"trowel", pin["label"]})


def test_a_wearables_example_is_private_and_goes_with_its_wearer(acme, teacher):
    crew, manager = Crew(acme), acme.person("manager")
    wearer = crew.enrol()
    table = wrists.rows([("walk", 40), *wrists.FALL], start=1780300800)
    crew.confirm(crew.upload(wearer, wrists.csv(table)))
    acme.post(f"alerts/{acme.get('alerts/')[0]['id']}/answer/", state="wrong")
    own = teacher.add("motion", teaching.sawing(0), "a.csv", group="Named Person")
    wrong = teacher.examples()[0]
    assert (wrong["reason"], wrong["is_ready"]) == ("wrong", True)
    assert "named" not in str(teacher.examples()).lower()
    assert acme.get("examples/", by=manager) == []
    acme.get(f"examples/{wrong['id']}/media/", by=manager, expect=404)
    acme.call("delete", f"wearers/{wearer['id']}/")
    assert [each["id"] for each in teacher.examples()] == [own["id"]]


def test_a_data_set_is_previewed_and_comes_out_as_it_went_in(acme, teacher, tmp_path):
    listed = (
        "Site 4\n\nFile;Label;Group;Start_s;End_s\na.wav;Whistle;mon;0,25;1\nb.wav;background;tue\n"
    )
    files = {
        "set/labels.csv": listed,
        "set/a.wav": teaching.whistle(0),
        "set/b.wav": teaching.whistle(1),
    }
    parcel = teacher.send(rooms.zipped(files), "set.zip", sense="sound")
    assert parcel["preview"]["classes"] == [{"label": "whistle", "files": 1, "is_new": True}]
    assert teacher.examples() == []
    acme.post(f"teaching-uploads/{parcel['id']}/confirm/")
    teacher.exported("sound").extractall(tmp_path / "out")
    timed, weak = datasets.load([tmp_path / "out"])
    assert [(s.label, s.start_s, s.end_s) for s in timed.spans] == [("whistle", 0.25, 1)]
    assert (timed.group, weak.group, weak.weak) == ("mon", "tue", {"background"})


@pytest.mark.parametrize(
    ("sense", "files", "faults"),
    [
        (
            "sound",
            {
                "a.wav": teaching.whistle(0),
                "b.wav": b"noise",
                "labels.csv": "file,label,group,start_s,end_s\n"
                "a.wav,x,1,0,9\nb.wav,x,1\nc.wav,x,1\n../a.wav,x,1",
            },
            [
                "line 2: the label ends at 9 s",
                "line 3: b.wav cannot",
                "line 4: there is no",
                "line 5: ../a.wav lies outside",
            ],
        ),
        (
            "tools",
            {
                "classes.txt": "trowel",
                "images/a.jpg": walls.photo(),
                "labels/a.txt": "0 0.5 0.5 0.2 0.2\n0 0.9 0.5 0.6 0.2",
                "labels/b.txt": "0 0.5 0.5 0.2 0.2",
            },
            ["labels/a.txt, line 2: the box must lie in", "labels/b.txt: images/ has no picture"],
        ),
    ],
    ids=["sound", "tools"],
)
def test_every_fault_of_a_data_set_is_named_and_nothing_is_imported(
    acme, teacher, sense, files, faults
):
    parcel = teacher.send(rooms.zipped(files), "set.zip", sense=sense)
    assert [each for each in faults if each not in parcel["job"]["error"]] == []
    assert "scratch" not in parcel["job"]["error"]
    acme.post(f"teaching-uploads/{parcel['id']}/confirm/", expect=400)
    assert teacher.examples() == []


def test_a_live_refresh_does_not_read_every_decision_again(acme):
    acme.upload()
    acme.post(f"spans/{acme.get('spans/')[0]['id']}/reject/")
    page = f"{acme.pages}review/?state=labelled"
    assert "Corrected elsewhere" not in acme.owner.get(page, headers={"HX-Request": "true"}).text
    assert "Corrected elsewhere" in acme.owner.get(page).text
