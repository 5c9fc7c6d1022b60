from apps.overview.daily import mailing
from tests import walls
from tests.apps.alerts.conftest import Pager
from tests.apps.cast import MONDAY_10PM, body
from tests.running import free_port


def sections(tenant, day="2026-06-01"):
    found = tenant.get("daily-report/", day=day)["sections"]
    return {x["title"]: (x["says"], [row["cells"] for row in x["rows"]]) for x in found}


def test_it_gives_the_work_the_answers_and_what_was_not_observed(acme, clock):
    yard, _ = (acme.post("areas/", name=name)["id"] for name in ("Yard", "Roof"))
    acme.upload(area=yard)
    alarm = Pager(acme, clock).alarm("digging", run=False)
    clock.shift(95)
    acme.post(f"alerts/{alarm}/answer/", state="acknowledged")
    acme.post("notes/", text="Rain until ten")
    report = sections(acme)
    roof, yard = report["Work by area"][1]
    assert roof == ["Roof", "Unknown", "Not observed"]
    assert yard[1].startswith("Jackhammer") and yard[2] == "45 s heard"
    assert "answered in 1 min 35 s" in report["Alerts"][0]
    text = walls.text_of(body(acme.owner.get(acme.api + "daily-report/pdf/")))
    assert "Rain until ten" in text and "Jackhammer" in text
    assert sections(acme, "2026-05-31")["Notes"][1] == []
    acme.call("get", "daily-report/", 400, day="2026-06-02")


def test_its_mail_waits_for_the_server_and_skips_no_day(acme, clock, settings, mailbox):
    settings.ALLOWED_NETWORKS = ["127.0.0.1/32"]
    channel = Pager(acme, clock).channel("email", mailbox.settings | {"port": free_port()})
    viewer = acme.person("viewer")
    viewer.post(acme.pages + "daily/email/", {"value": "yes"})
    clock.shift(2 * 86400)
    mailing.sweep()
    viewer.force_login(viewer.user)
    assert mailbox.mails == [] and "Cannot connect" in viewer.get(acme.pages + "daily/").text
    acme.patch(f"channels/{channel['id']}/", settings=mailbox.settings)
    clock.shift(301)
    for _ in range(3):
        mailing.sweep()
    days = [next(mail.iter_attachments()).get_filename() for _, mail in mailbox.mails]
    assert days == ["tower-2026-06-01.pdf", "tower-2026-06-02.pdf"]

    for person in acme.get("people/"):
        acme.call("delete", f"people/{person['id']}/")
    clock.shift(86400)
    mailing.sweep()
    assert len(mailbox.mails) == 2, "somebody who has left gets none"


def test_an_alert_shows_what_the_other_sensors_of_its_area_saw(acme):
    yard, roof = (acme.post("areas/", name=name)["id"] for name in ("Yard", "Roof"))
    for name, area in (("Deaf", yard), ("Elsewhere", roof)):
        acme.post("sensors/", name=name, area=area)
    acme.upload(name="own.wav", start=MONDAY_10PM, area=yard)
    (alert,) = acme.get("alerts/")
    acme.upload(name="other.wav", start=MONDAY_10PM, area=yard)
    seen = acme.get(f"alerts/{alert['id']}/around/")
    deaf, other = seen["witnesses"]
    assert (deaf["name"], deaf["observed_s"], other["name"]) == ("Deaf", 0, "other.wav")
    assert other["activities"]["jackhammer"] > 10 and len(seen["alerts"]) == 1
    assert body(acme.owner.get(other["sound_url"])).startswith(b"RIFF")


def test_the_neediest_site_is_first(acme, clock, django_assert_max_num_queries):
    for name in "ABCDEF":
        acme.new_project(name)
    Pager(acme, clock).alarm("digging", run=False)
    with django_assert_max_num_queries(22):
        (shown,) = acme.owner.get("/projects/").context["organisations"]
    assert [(x.project.name, x.alarms) for x in shown["sites"][:2]] == [("Tower", 1), ("A", 0)]
