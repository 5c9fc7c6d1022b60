from ml.spans import Span
from tests import sounds
from tests.apps.cast import MONDAY_9AM, MONDAY_10PM, body, ts, work


def states(tenant):
    return [alert["state"] for alert in tenant.get("alerts/")]


def test_work_within_hours_or_that_is_not_loud_raises_nothing(acme):
    acme.upload(start=MONDAY_9AM)
    acme.upload(sounds.wav(sounds.site([Span("reversing_beeper", 2, 14)], 20)), start=MONDAY_10PM)
    assert len(acme.spans()) == 4 and states(acme) == []


def test_a_file_raises_one_item_to_review_with_its_sound_and_no_alarm(acme):
    recording = acme.upload(start=MONDAY_10PM)["id"]
    acme.post(f"recordings/{recording}/analyse/")
    work()
    (alert,) = acme.get("alerts/")
    assert (alert["state"], alert["is_alarm"]) == ("open", False)
    assert alert["summary"].startswith("Jackhammer for")
    assert body(acme.owner.get(alert["sound"])).startswith(b"RIFF")
    assert b"To review" in acme.owner.get("/account/").content


def test_work_that_runs_over_is_counted_from_the_end_of_hours(acme):
    acme.upload(start="2026-06-01T17:59:50+01:00")
    assert ts(acme.get("alerts/")[0]["start"]) == ts("2026-06-01T18:00:00+01:00")


def test_an_alert_is_withdrawn_when_its_cause_goes_and_returns_with_it(acme):
    recording = acme.upload(start=MONDAY_10PM)["id"]
    loud = [span["id"] for span in acme.get("spans/", label="jackhammer")]
    for span in loud:
        acme.post(f"spans/{span}/reject/")
    assert states(acme) == ["withdrawn"]
    acme.post(f"spans/{loud[0]}/undo/")
    assert states(acme) == ["open", "withdrawn"]
    acme.patch(f"recordings/{recording}/", start=MONDAY_9AM)
    work()
    assert states(acme) == ["withdrawn", "withdrawn"]


def test_what_a_person_has_closed_is_not_raised_again(acme):
    recording = acme.upload(start=MONDAY_10PM)["id"]
    answer = f"alerts/{acme.get('alerts/')[0]['id']}/answer/"
    supervisor = acme.person("supervisor")
    seen = acme.post(answer, by=supervisor, state="acknowledged")
    assert seen["acknowledged_by"] == "supervisor@acme.example"
    acme.post(answer, expect=400, state="acknowledged")
    acme.post(answer, state="resolved", note="Agreed with the neighbours")
    acme.post(f"recordings/{recording}/analyse/")
    work()
    assert states(acme) == ["resolved"]


def test_an_alert_outlives_its_recording(acme):
    acme.call("delete", f"recordings/{acme.upload(start=MONDAY_10PM)['id']}/")
    (alert,) = acme.get("alerts/")
    assert (alert["state"], alert["sound"]) == ("withdrawn", "")
    assert b"Jackhammer for" in acme.owner.get(f"{acme.pages}alerts/{alert['id']}/").content
