import json

import psutil
import pytest
from django.conf import settings

from apps.jobs import leases, worker
from apps.jobs.models import Job
from ml import cards
from tests import rooms, teaching, wrists
from tests.apps.cast import Teacher, work
from tests.apps.crews.conftest import NINE, Crew
from tests.apps.watch.conftest import dig, watch  # noqa: F401


def show_sawing(teacher, people):
    for person in people:
        teacher.add("motion", teaching.sawing(person), "a.csv", label="Sawing", group=f"P{person}")


def test_teach_compare_promote_analyse_again_and_roll_back(acme, teacher, rival):
    crew, starter = Crew(acme), cards.starter("motion").card
    crew.confirm(crew.upload(worker_ := crew.enrol(), wrists.csv(wrists.rows(start=NINE))))
    crew.confirm(crew.upload(sawyer := crew.enrol(), teaching.sawing(9)), start=NINE)
    before = crew.spans(worker_)
    show_sawing(teacher, [0])
    refusal = acme.post("trainings/", sense="motion", expect=400)
    assert "1 more recording, from another person" in str(refusal)

    show_sawing(teacher, [1, 2, 3])
    training = teacher.train("motion")
    assert (training["job"]["state"], training["learnt"], training["held"]) == ("done", 3, 1)
    sawing = training["comparison"]["classes"]["sawing"]
    assert (sawing["old"]["found"], sawing["new"]["found"]) == (0, sawing["true"])
    page = acme.owner.get(f"{acme.pages}site-models/{training['model']}/").text
    assert "False alarms were not tested" in page and "Too little test data" in page
    assert acme.get("senses/motion/")["in_use"] == starter.version

    acme.post(f"site-models/{training['model']}/promote/")
    assert "sawing" not in str(crew.spans(sawyer))
    assert acme.post("senses/motion/analyse/") == {"recordings": 2}
    work()
    assert [label for label, *_ in crew.spans(sawyer)] == ["sawing"]
    assert [each[0] for each in crew.spans(worker_)] == [each[0] for each in before]
    assert rival.get("senses/motion/") == rival.get("senses/motion/") | {
        "in_use": starter.version,
        "examples": [],
    }
    acme.call("delete", f"site-models/{training['model']}/", expect=400)
    acme.post("senses/motion/rollback/")
    assert acme.get("senses/motion/")["in_use"] == starter.version


@pytest.mark.parametrize("fate", ["cancelled", "failed"])
def test_a_cancelled_or_killed_training_leaves_nothing(acme, teacher, monkeypatch, fate):
    show_sawing(teacher, [0, 1])
    training, renew = acme.post("trainings/", sense="motion"), leases.Lease.renew

    def trainers():
        children = psutil.Process().children()
        return [
            e for e in children if "ml.teaching.run" in (e.as_dict(["cmdline"])["cmdline"] or ())
        ]

    def interfering(lease):
        for each in trainers() if fate == "failed" else ():
            each.kill()
        if fate == "cancelled" and trainers():
            return False  # as when a cancel has taken the lease
        return renew(lease)

    monkeypatch.setattr(leases.Lease, "renew", interfering)
    monkeypatch.setattr(worker, "_BEAT_S", 600)
    worker.drain(Job.Queue.TRAINING)
    if fate == "failed":
        assert "stopped from outside" in acme.get(f"trainings/{training['id']}/")["job"]["error"]
    assert (trainers(), acme.get("site-models/")) == ([], [])
    assert acme.get("senses/motion/")["in_use"] == cards.starter("motion").card.version
    assert list(settings.DATA_DIR.glob("scratch/*/*/train")) == []


def test_a_model_is_exported_imported_and_shared_within_its_organisation_alone(
    acme, teacher, rival
):
    first = teacher.install(cards.starter("motion").folder)
    exported = teacher.download(f"site-models/{first}/zip/")
    assert Teacher(rival).send(exported, "model.zip")["state"] == "done"
    assert rival.get("site-models/")[0]["version"] == acme.get("site-models/")[0]["version"]

    annex = acme.new_project("Annex").url("api-project")
    assert acme.owner.post(f"{annex}shared-models/{first}/copy/").status_code == 404
    acme.post(f"site-models/{first}/share/", is_shared=True)
    assert acme.owner.post(f"{annex}shared-models/{first}/copy/").status_code == 201
    assert rival.get("shared-models/") == []
    rival.post(f"shared-models/{first}/copy/", expect=404)
    acme.post("teaching-uploads/", name="a", size=9, by=acme.person("inspector"), expect=403)


def test_a_model_that_is_not_what_its_card_says_is_refused(acme, teacher):
    folder = cards.starter("motion").folder
    files = {name: (folder / name).read_bytes() for name in cards.FILES}
    files[cards.CARD] = json.dumps(json.loads(files[cards.CARD]) | {"sha256": "0"})
    assert "not those that its card" in teacher.send(rooms.zipped(files), "a.zip")["job"]["error"]
    assert "as a ZIP" in teacher.send(b"\x80\x04K\x01.", "model.pt")["job"]["error"]
    assert acme.get("site-models/") == []


def test_a_watcher_switches_model_without_a_restart(acme, teacher, watch, dig, tmp_path):  # noqa: F811
    starter, camera = cards.starter("excavation"), watch()
    camera.show(dig[:4])
    post = camera.watcher.posts[camera.id]
    renamed = cards.Card(**vars(starter.card) | {"name": "ours"})
    teacher.install(
        cards.save(tmp_path, renamed, (starter.folder / cards.WEIGHTS).read_bytes()).folder
    )
    camera.show(dig[4:])
    assert camera.watcher.posts[camera.id] is post
    assert camera.alerts() == [("digging", "open")]
    assert {each["model"] for each in acme.get("spans/")} == {renamed.version}
