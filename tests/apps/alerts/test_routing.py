"""Who is told, and when. Email stands for every way to a person."""

import time

import pytest

from apps.alerts.courier import Courier
from tests.apps.cast import ts


@pytest.fixture
def mail(pager, mailbox):
    pager.channel("email", mailbox.settings)
    return mailbox


def test_with_nothing_set_up_it_goes_to_supervisors_then_managers_then_owners(
    pager, mailbox, settings
):
    settings.HAS_MAIL = True
    settings.MAILERS = {"default": {"OPTIONS": {"host": "127.0.0.1", "port": mailbox.port}}}
    settings.ALLOWED_NETWORKS = []  # the operator's own server needs no grant
    pager.tenant.person("viewer")
    pager.alarm()
    pager.wait(119)
    assert mailbox.told == ["supervisor"]
    for seconds in (1, 120, 3600):
        pager.wait(seconds)
    assert mailbox.told == ["supervisor", "manager", "owner"]
    assert mailbox.mails[1][1]["Subject"] == "Tower: Unanswered: Digging in Gas main"


def test_acknowledging_ends_it_and_the_history_says_who_when_and_why(pager, mail, acme):
    alarm = pager.alarm()
    pager.answer(alarm, by=pager.supervisor, note="On my way")
    pager.wait(600)
    pager.answer(alarm, "wrong", note="A shadow")
    assert mail.told == ["supervisor"]
    assert [(e["what"], e["by"][:5], e["note"]) for e in acme.get(f"alerts/{alarm}/history/")] == [
        ("Supervisors: sent to supervisor@acme.example", "", ""),
        ("Acknowledged", "super", "On my way"),
        ("Marked wrong", "owner", "A shadow"),
    ]


def test_a_finding_in_a_file_is_sent_to_nobody(pager, mail, receiver):
    pager.relay(receiver)
    pager.alarm(is_alarm=False)
    pager.wait(3600)
    assert pager.attempts() == []


def test_a_step_that_reaches_nobody_passes_on_at_once(pager, mail, acme):
    acme.call("put", f"contacts/{pager.members['supervisor']}/", phone="", by_email=False)
    mail.script = ["550 No such user"]
    pager.alarm()
    assert mail.told == ["owner"] and pager.states() == ["failed", "accepted"]


def test_an_escalation_that_fell_due_while_nothing_ran_is_taken_at_the_start(pager, mail):
    pager.alarm()
    pager.courier = Courier()
    pager.wait(8 * 3600)
    assert mail.told == ["supervisor", "manager"]


def test_a_hazard_that_goes_on_after_acknowledgement_alarms_again(pager, mail, acme):
    alarm = pager.alarm()
    pager.answer(alarm)
    pager.wait(170)
    pager.goes_on(alarm)
    assert pager.state(alarm) == "acknowledged"
    pager.wait(15)
    pager.goes_on(alarm)
    assert pager.state(alarm) == "open" and mail.told == ["supervisor"] * 2
    assert b"data-ringing" in acme.owner.get(acme.pages).content
    for seconds in (120, 120, 600):
        pager.wait(seconds)
    pager.goes_on(alarm)
    assert mail.told[2:] == ["manager", "owner", "supervisor"], "and again if nobody answers"


def test_rules_choose_by_kind_severity_and_area_and_the_first_decides(pager, mail, acme, receiver):
    yard, siren = acme.post("areas/", name="Yard")["id"], pager.relay(receiver)["id"]
    quiet = acme.post("routes/", severity="warning")["id"]
    acme.post("routes/", area=yard, first=[f"user:{pager.manager.user.pk}"], skips=[siren])
    pager.alarm("loud_work")
    pager.alarm(area_id=yard)
    assert (mail.told, receiver.paths) == (["manager"], [])
    acme.post(f"routes/{quiet}/up/")
    pager.wait(120)
    pager.alarm("loud_work", area_id=yard)
    pager.wait(3600)
    assert mail.told == ["manager", "owner"]


def test_no_rule_keeps_a_danger_from_escalating(pager, mail, acme):
    for refused in ({"first": []}, {"first": ["manager"], "escalates": False}):
        acme.post("routes/", kinds=["digging"], expect=400, **refused)
    acme.post("routes/", first=["user:999"], expect=400)
    acme.post("routes/", first=["manager"], escalates=False, skips=[acme.get("channels/")[0]["id"]])
    acme.post("routes/")
    pager.alarm()
    pager.wait(120)
    assert mail.told == ["manager", "owner"]


@pytest.mark.parametrize(
    ("moment", "first"),
    [
        ("2026-03-28T21:59:30+00:00", "manager"),
        ("2026-03-28T23:59:30+00:00", "supervisor"),
        ("2026-03-29T00:59:30+00:00", "supervisor"),  # the clocks go forward as it waits
        ("2026-03-29T05:59:30+01:00", "supervisor"),
        ("2026-03-29T06:00:00+01:00", "manager"),
        ("2026-10-25T01:59:30+01:00", "supervisor"),  # and back
        ("2026-10-25T05:30:00+00:00", "supervisor"),
        ("2026-10-25T06:00:00+00:00", "manager"),
    ],
)
def test_hours_and_waits_are_right_across_midnight_and_clock_changes(
    pager, mail, acme, moment, first
):
    acme.patch("", working_hours=[{"day": "saturday", "start": "22:00", "end": "06:00"}])
    acme.post("routes/", hours="outside", first=["manager"])
    pager.clock.move_to(ts(moment))
    pager.alarm()
    pager.wait(119)
    assert mail.told == [first]
    pager.wait(1)
    assert mail.told == [first, "manager" if first == "supervisor" else "owner"]


def test_a_burst_is_grouped_but_no_dig_waits(pager, mail):
    for number in range(4):
        pager.alarm("loud_work", f"Noise {number}")
    assert len(mail.mails) == 1
    pager.wait(300)
    assert mail.mails[1][1]["Subject"] == "Tower: Noise 1, and 2 more"
    assert "Noise 3" in mail.mails[1][1].get_content()
    pager.alarm()
    pager.alarm()
    assert len(mail.mails) == 4


def test_faults_are_grouped_close_themselves_and_do_not_nag(pager, mail):
    pager.answer(pager.alarm("loud_work"))
    faults = []
    for number in range(3):
        faults.append(pager.alarm("unwatched", f"Camera {number}", subject=f"camera:{number}"))
        pager.wait(1)
    assert [m["Subject"] for _, m in mail.mails[1:]] == ["Tower: Camera 0, and 2 more"]
    for fault in faults:
        pager.mended(fault)
    flap = pager.alarm("unwatched", "Camera 0", subject="camera:0")
    pager.wait(10)
    pager.mended(flap)
    pager.wait(3600)
    assert [m["Subject"] for _, m in mail.mails[2:]] == ["Tower: Over: Camera 0, and 2 more"]


def test_a_mute_needs_a_reason_and_an_end_and_then_what_goes_on_alarms(pager, mail, acme, receiver):
    mute = {"kinds": ["digging"], "reason": "Survey", "end": time.time() + 600}
    for wrong in ({"reason": " "}, {"end": None}, {"end": time.time() - 1}, {"kinds": []}):
        acme.post("mutes/", expect=400, **mute | wrong)
    acme.post("mutes/", expect=400, **mute | {"end": time.time() + 2 * 86400})
    pager.relay(receiver)
    going = pager.alarm()
    acme.post("mutes/", by=pager.supervisor, **mute)
    pager.alarm(title="One that stops")
    pager.wait(590)
    assert (mail.told, receiver.paths) == (["supervisor"], ["/on", "/off"])
    assert b"data-ringing" not in acme.owner.get(acme.pages).content
    pager.goes_on(going)
    pager.wait(10)
    assert [m["Subject"] for _, m in mail.mails[1:]] == [
        "Tower: Still going on: Digging in Gas main"
    ]


def test_muting_alerts_like_one_leaves_other_zones_alone(pager, mail, acme):
    alarm = pager.alarm()
    form = {"reason": "A tarpaulin flaps", "end_ts": "2026-06-01T12:00"}
    assert pager.supervisor.post(f"{acme.pages}alerts/{alarm}/mute/", form).status_code == 302
    pager.alarm()
    pager.alarm(subject="zone:2")
    assert len(mail.mails) == 2
    acme.post(f"mutes/{acme.get('mutes/')[0]['id']}/end/")
    pager.wait(0)
    assert [alert["muted"] for alert in acme.get("alerts/")] == [""] * 3


def test_a_drill_goes_through_every_step_and_reports_who_answered(pager, mail, acme, receiver):
    pager.relay(receiver)
    drill = acme.post("alerts/drill/", by=pager.supervisor)["id"]
    acme.post("alerts/drill/", expect=400)
    pager.wait(0)
    pager.wait(5)
    pager.answer(drill, by=pager.supervisor)
    for seconds in (15, 20, 7):
        pager.wait(seconds)
    pager.answer(drill)
    assert mail.told == ["supervisor", "manager", "owner"] and receiver.paths[:3] == [
        "/on",
        "/off",
        "/on",
    ]
    assert all("Drill, not a real alarm" in m["Subject"] for _, m in mail.mails)
    report = {a["name"][:5]: a["after_s"] for a in acme.call("get", f"alerts/{drill}/answers/")}
    assert report == {"super": 5, "manag": None, "owner": 7}
    assert b"No answer" in acme.owner.get(f"{acme.pages}alerts/{drill}/").content
    pager.wait(600)
    assert acme.get(f"alerts/{drill}/")["note"] == "2 of 3 people answered."


def test_a_notice_is_not_held_back_by_a_burst(pager, mail):
    pager.alarm("loud_work")
    pager.alarm("permit_ending")
    assert len(mail.mails) == 2


def test_a_rule_that_would_reach_nobody_at_another_hour_is_warned_of(pager, mail, acme):
    for name in ("manager", "owner"):
        acme.call("put", f"contacts/{pager.members[name]}/", phone="", by_email=False)
    assert b"would reach nobody" not in acme.owner.get(acme.pages).content
    acme.post("routes/", kinds=["breaking"], hours="outside", first=["manager"])
    assert b"working hours: An alarm would reach nobody" in acme.owner.get(acme.pages).content


def test_the_demos_alarm_is_not_raised_again_with_each_look(pager, acme):
    acme.project.is_demo = True
    acme.project.save()
    alarm = pager.alarm()
    for seconds, again in ((3, 0), (3, 0), (600, 1)):
        pager.wait(seconds)
        pager.goes_on(alarm)
        assert acme.owner.get(f"{acme.pages}alerts/{alarm}/").text.count("Alarmed again") == again
