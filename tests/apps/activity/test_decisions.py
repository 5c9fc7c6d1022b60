import pytest

from tests import sounds
from tests.apps.cast import MONDAY_9AM, MONDAY_10PM, ts, work

ZERO = ts(MONDAY_9AM)


@pytest.fixture
def recording(acme):
    return acme.upload()["id"]


def again(tenant, recording):
    tenant.post(f"recordings/{recording}/analyse/")
    work()


def test_a_second_analysis_doubles_nothing(acme, recording):
    first = acme.spans()
    sounds.assert_like(first)
    again(acme, recording)
    assert acme.spans() == first


def test_a_second_analysis_keeps_every_kind_of_decision(acme, recording):
    first, second, third = (span["id"] for span in acme.get("spans/"))
    acme.patch(f"spans/{first}/", label="nail_gun", start=ZERO + 8, end=ZERO + 10)
    acme.post(f"spans/{second}/reject/")
    acme.post(f"spans/{third}/confirm/")
    acme.post("spans/", recording=recording, label="welding", start=ZERO + 41, end=ZERO + 44)
    decided = acme.get("spans/")
    assert [span["decision"] for span in decided] == ["corrected", "rejected", "confirmed", "added"]
    again(acme, recording)
    assert acme.get("spans/") == decided


def test_the_finding_stays_beside_the_decision_and_undo_restores_it(acme, recording):
    found = acme.get("spans/")[0]
    changed = acme.patch(f"spans/{found['id']}/", label="drilling")
    assert (changed["found_label"], changed["decided_by"]) == ("jackhammer", "owner@acme.example")
    assert changed["model"] == acme.get("models/sound/")["version"]
    assert acme.post(f"spans/{found['id']}/undo/") == found


@pytest.mark.parametrize(
    "fields",
    [{"label": "dancing"}, {"end": ZERO + 1}, {"start": ZERO - 60}, {"end": "9999-01-01T00:00"}],
)
def test_a_correction_that_makes_no_sense_changes_nothing(acme, recording, fields):
    before = acme.get("spans/")
    acme.patch(f"spans/{before[0]['id']}/", expect=400, **fields)
    assert acme.get("spans/") == before


def test_a_span_cannot_be_added_to_another_tenants_recording(rival, recording):
    rival.post("spans/", expect=400, recording=recording, label="welding", start=ZERO, end=ZERO + 4)


def test_decisions_move_with_a_corrected_start_time(acme, recording):
    acme.post(f"spans/{acme.get('spans/')[0]['id']}/reject/")
    before = acme.spans()
    acme.patch(f"recordings/{recording}/", start=MONDAY_10PM)
    work()
    assert acme.spans(MONDAY_10PM) == before
    assert acme.get("spans/")[0]["decision"] == "rejected"


def test_removing_an_added_span_leaves_what_the_model_finds_under_it(acme, recording):
    before = acme.spans()
    added = acme.post("spans/", recording=recording, label="jackhammer", start=ZERO, end=ZERO + 20)
    again(acme, recording)
    acme.post(f"spans/{added['id']}/undo/")
    assert acme.spans() == before


@pytest.mark.parametrize(("do", "decision"), [("", "confirmed"), ("reject", "rejected")])
def test_a_decision_covers_only_the_part_of_a_growing_bar_that_was_shown(
    acme, recording, do, decision
):
    span = acme.get("spans/")[0]
    form = {"do": do, "label": span["label"], "start": span["start"], "end": "2026-06-01T09:00:08"}
    shown = {"shown_start": ts(span["start"]), "shown_end": ZERO + 8}
    acme.owner.post(f"{acme.pages}activity/spans/{span['id']}/", form | shown)
    again(acme, recording)
    seen, rest = acme.get("spans/")[:2]
    assert (seen["decision"], ts(seen["end"])) == (decision, ZERO + 8)
    assert (rest["decision"], rest["start"], rest["end"]) == ("none", seen["end"], span["end"])
