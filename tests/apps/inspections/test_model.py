"""With a model that is trained on stick figures."""

import pytest

from ml.steps import runs
from tests import walls
from tests.apps.cast import Teacher, work


@pytest.fixture
def wall(new_wall):
    return new_wall(method=walls.FIGURES)


def test_its_finding_stands_apart_from_the_check_after_a_correction(
    acme, wall, with_model, tmp_path, download
):
    footage = wall.upload(walls.table(tmp_path / "a.csv", ["brush", "level", "fix"]), "a.csv")
    assert wall.get()["model_verdict"] == ""
    with_model()
    work()
    assert wall.check()[0] == wall.check("model_findings")[0] == "fail"
    (alert,) = acme.get("alerts/")
    assert (alert["kind"], alert["is_alarm"]) == ("wrong_order", False)

    _, level, fix = acme.get("spans/")
    acme.patch(f"spans/{level['id']}/", label="fix")
    acme.patch(f"spans/{fix['id']}/", label="level")
    acme.post(f"recordings/{footage['id']}/analyse/")
    work()
    assert (wall.check(), wall.check("model_findings")[0]) == (("pass",), "fail")
    assert acme.get("alerts/")[0]["state"] == "withdrawn"
    wall.do("decide", decision="pass")
    text = walls.text_of(download(f"reports/{wall.sign()['id']}/pdf/"))
    for words in (
        "by itself: FAIL",
        footage := acme.get("footage/")[0]["model"],
        "correcting the model",
        "not checked by a person",
    ):
        assert words in text


def test_watching_through_confirms_its_marks_so_they_outlast_it(acme, wall, with_model, tmp_path):
    with_model()
    footage = wall.upload(walls.table(tmp_path / "a.csv", ["brush", "fix", "level"]), "a.csv")
    acme.patch(f"footage/{footage['id']}/", is_watched=True)
    acme.post("senses/steps/rollback/")
    acme.post(f"recordings/{footage['id']}/analyse/")
    work()
    assert (wall.check(), wall.get()["model_verdict"]) == (("pass",), "")


def test_other_work_is_inconclusive_and_does_not_spoil_a_persons_marks(
    new_wall, wall, with_model, tmp_path, film
):
    with_model()
    wall.upload(walls.table(tmp_path / "a.csv", ["cartwheel"] * 3), "a.csv")
    assert wall.check()[:2] == ("inconclusive", ("unknown", "Brush"))
    plastered = new_wall("Wall 2")
    plastered.mark(plastered.upload(film), "pmsc")
    assert (plastered.check(), plastered.check("model_findings")[0]) == (("pass",), "inconclusive")


def test_marks_become_a_data_set_with_background_only_where_it_was_watched(acme, wall, tmp_path):
    content = walls.table(tmp_path / "a.csv", ["brush"])
    watched, glanced = wall.upload(content, "a.csv"), wall.upload(content, "=b.csv")
    for footage in (watched, glanced):
        wall.mark(footage, ["brush"], 4)
    acme.patch(f"footage/{watched['id']}/", is_watched=True)
    Teacher(acme).exported("steps").extractall(tmp_path / "set")
    read = runs.in_folders([tmp_path / "set"], lambda *_: None)
    assert sorted([s.label for s in run.spans] for run in read) == [
        ["brush"],
        ["brush", "background"],
    ]
    assert all(run.poses.duration_s == pytest.approx(watched["duration_s"]) for run in read)
