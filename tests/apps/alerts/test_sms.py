"""Against a stand-in for Twilio."""

import pytest

from apps.projects.models import Assignment

SUPERVISOR, MANAGER = "+447700900001", "+447700900002"


def test_a_text_stands_alone_and_is_accepted_before_it_is_delivered(pager, twilio, acme):
    pager.sms(twilio)
    alarm = pager.alarm(breach="Permit P7 ran out at Mon 1 Jun 10:30 BST.", run=False)
    pager.wait(600)
    assert twilio.texts(SUPERVISOR) == [
        "Tower: Digging in Gas main (Gate, Mon 1 Jun 11:00 BST). Permit P7 ran out at Mon 1 Jun "
        f"10:30 BST. Reply {alarm} to acknowledge. https://site.test:8443{acme.pages}alerts/{alarm}/"
    ]
    assert twilio.requests[0]["ValidityPeriod"] == "1800" and pager.states() == ["accepted"]
    twilio.finish("delivered")
    pager.wait(5)
    assert pager.states() == ["delivered"]


@pytest.mark.parametrize(
    ("fault", "state"),
    [
        (429, "failed"),
        (500, "failed"),
        ("hang", "unknown"),
        ("nonsense", "unknown"),
        (200, "unknown"),
    ],
)
def test_a_passing_fault_is_tried_again_after_a_wait(pager, twilio, impatient, fault, state):
    pager.sms(twilio)
    twilio.script = [fault, fault]
    pager.alarm()
    for seconds in (2, 4.9):
        pager.wait(seconds)
    assert pager.states() == [state, state, "queued"]
    pager.wait(0.1)
    assert pager.states() == [state, state, "accepted"]


def test_a_text_that_may_have_arrived_is_repeated_only_slowly(pager, twilio):
    pager.sms(twilio)
    twilio.script = ["nonsense"] * 9
    pager.alarm()
    for _ in range(5):
        pager.wait(20)
    assert pager.states() == ["unknown"] * 3 + ["queued"]


def test_a_refused_or_undelivered_text_is_shown_and_passes_the_alert_on(pager, twilio, acme):
    pager.sms(twilio)
    twilio.script = [400]
    pager.alarm()
    twilio.finish("undelivered", error_code=30003, error_message="Unreachable handset")
    pager.wait(5)
    refused, lost, last = pager.attempts()
    assert "21211" in refused["error"] and "30003" in lost["error"] and refused["is_last"]
    assert (last["recipient"], last["state"]) == ("owner@acme.example", "accepted")
    assert b"Unreachable handset" in acme.owner.get(f"{acme.pages}alerts/reach/").content


def test_only_a_later_reply_from_a_recipient_acknowledges(pager, twilio, acme):
    pager.sms(twilio)
    twilio.reply(SUPERVISOR, "About something earlier")
    pager.wait(1)
    alarm = pager.alarm()
    pager.wait(2)
    for sender, body in [
        (MANAGER, "ok"),
        ("+447700900999", str(alarm)),
        (SUPERVISOR, "STOP"),
        (SUPERVISOR, "I’m driving with Focus turned on."),  # noqa: RUF001
    ]:
        twilio.reply(sender, body)
    pager.wait(5)
    assert pager.state(alarm) == "open"
    twilio.reply(SUPERVISOR, "On my way")
    pager.wait(5)
    found = acme.get(f"alerts/{alarm}/")
    assert (found["acknowledged_by"], found["note"]) == ("supervisor@acme.example", "On my way")
    pager.wait(180)
    pager.goes_on(alarm)
    pager.wait(5)
    assert pager.state(alarm) == "open", "the old reply does not answer the new alarm"


def test_a_reply_answers_the_alert_that_it_names_or_else_the_last(pager, twilio):
    pager.sms(twilio)
    alarms = []
    for _ in range(3):
        alarms.append(pager.alarm())
        pager.wait(2)
    twilio.reply(SUPERVISOR, f"OK #{alarms[0]}.")
    twilio.reply(SUPERVISOR, "777")
    pager.wait(5)
    assert list(map(pager.state, alarms)) == ["acknowledged", "open", "open"]
    twilio.reply(SUPERVISOR, f"There in {alarms[1]} min")
    pager.wait(5)
    assert list(map(pager.state, alarms)) == ["acknowledged", "open", "acknowledged"]


def test_a_reply_to_another_projects_text_answers_nothing_here(pager, twilio, acme):
    pager.sms(twilio)
    here, tower = pager.alarm(), acme.project
    pager.wait(2)
    acme.project = acme.new_project("Annex")
    acme.api, api = acme.project.url("api-project"), acme.api
    member = pager.members["supervisor"]
    Assignment.objects.create(project=acme.project, member_id=member, roles=["supervisor"])
    pager.channel("sms", twilio.SETTINGS)
    there = pager.alarm()
    pager.wait(2)
    twilio.reply(SUPERVISOR, "ok")
    pager.wait(5)
    assert pager.state(there) == "acknowledged"
    acme.project, acme.api = tower, api
    assert pager.state(here) == "open"


def test_the_cap_announces_itself_spares_what_is_urgent_and_ends_at_midnight(pager, twilio):
    pager.sms(twilio, daily_cap=1)
    for _ in range(3):
        pager.answer(pager.alarm("loud_work", "Noise"))
        pager.wait(301)
    noise, notice = twilio.texts(SUPERVISOR)
    assert "Noise" in noise and "texts are used up" in notice and len(twilio.texts(MANAGER)) == 1
    pager.answer(pager.alarm())
    fault = pager.alarm("unwatched", "Unwatched")
    pager.wait(3)
    pager.answer(fault)
    assert len(twilio.texts(SUPERVISOR)) == 4
    pager.wait(13 * 3600)
    pager.alarm("loud_work", "Noise")
    assert len(twilio.texts(SUPERVISOR)) == 5


@pytest.mark.parametrize("written", ["+44 7700 900123", "0044 (0)7700-900123", " +447700900123"])
def test_a_number_is_read_as_people_write_it(pager, acme, written):
    path = f"contacts/{pager.members['supervisor']}/"
    assert acme.call("put", path, by=pager.supervisor, phone=written)["phone"] == "+447700900123"


@pytest.mark.parametrize(
    "written", ["07700 900123", "+44 7700", "+44 7700 9001234567", "+1 800 FLOWERS"]
)
def test_a_bad_number_is_refused_on_its_form(pager, acme, written):
    page = f"{acme.pages}alerts/contacts/{pager.members['supervisor']}/"
    assert pager.supervisor.post(page, {"phone": written}).context["form"].errors["phone"]


def test_only_an_owner_changes_an_owners_number(pager, acme):
    acme.call("put", f"contacts/{pager.members['owner']}/", 403, pager.manager, phone=MANAGER)


def test_a_manager_cannot_divert_the_alarms_of_another_project(pager, acme):
    member, annex = pager.members["supervisor"], acme.new_project("Annex")
    acme.call("put", f"contacts/{member}/", 200, pager.manager, phone=SUPERVISOR)
    Assignment.objects.create(project=annex, member_id=member, roles=["supervisor"])
    acme.call("put", f"contacts/{member}/", 403, pager.manager, phone=MANAGER)


def test_a_step_that_keeps_failing_passes_on_and_is_still_tried(pager, twilio):
    pager.sms(twilio)
    twilio.script = [500] * 4
    pager.alarm()
    for seconds in (2, 5, 15, 0):
        pager.wait(seconds)
    assert twilio.texts(MANAGER) and not twilio.texts(SUPERVISOR)
    pager.wait(30)
    assert twilio.texts(SUPERVISOR)


def test_the_end_of_a_fault_is_not_texted_to_somebody_who_has_left(pager, twilio):
    pager.sms(twilio)
    fault = pager.alarm("unwatched")
    pager.wait(3)
    with pager.tenant.inside():
        Assignment.objects.all().delete()
    pager.mended(fault)
    pager.wait(600)
    assert len(twilio.messages) == 1
