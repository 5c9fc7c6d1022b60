"""The inbox, the banner, and who would hear."""

from apps.alerts import services
from apps.live import presence
from apps.projects import tenancy


def test_filters_narrow_the_page_and_the_api_alike(pager, acme):
    yard = acme.post("areas/", name="Yard")["id"]
    dig = pager.alarm(area_id=yard)
    pager.wait(13 * 3600)  # midnight in London, though not in UTC
    noise = pager.alarm("loud_work", "100% loud")
    for query, found in [
        ({"kind": "digging"}, [dig]),
        ({"severity": "warning"}, [noise]),
        ({"area": yard}, [dig]),
        ({"q": "0% LOUD"}, [noise]),
        ({"since": "2026-06-02"}, [noise]),
        ({"until": "2026-06-01"}, [dig]),
    ]:
        page = acme.owner.get(f"{acme.pages}alerts/", query).context["page"]
        assert [a.pk for a in page] == [a["id"] for a in acme.get("alerts/", **query)] == found
    assert b"problem" in acme.owner.get(f"{acme.pages}alerts/?since=9999-12-31").content


def test_many_are_answered_at_once_but_only_in_this_project(pager, acme, rival):
    mine = [pager.alarm() for _ in range(3)]
    pager.answer(mine[0], by=pager.supervisor)
    assert rival.post("alerts/answer/", ids=mine, state="resolved") == {"ids": []}
    acme.owner.post(f"{acme.pages}alerts/", {"ids": mine, "state": "acknowledged", "note": "Seen"})
    assert [a["acknowledged_by"][:5] for a in acme.get("alerts/")] == ["owner", "owner", "super"]
    assert len(acme.post("alerts/answer/", ids=mine, state="wrong")["ids"]) == 3


def test_the_banner_rings_for_all_of_a_persons_projects_and_no_others(pager, acme):
    annex = acme.new_project("Annex")
    with tenancy.inside(annex):
        seen = {"place": "Pit", "start_ts": 1e9, "end_ts": 1e9, "is_alarm": True}
        services.raise_alert(annex, kind="digging", title="Dig in the annex", **seen)
    assert b"data-ringing" not in pager.supervisor.get(acme.pages).content
    pager.alarm("loud_work", "Later, but less grave")
    for page in (f"{acme.pages}alerts/banner/", "/projects/"):
        assert b"Dig in the annex</strong> \xc2\xb7 Annex" in acme.owner.get(page).content


def test_it_says_who_would_hear_and_warns_when_that_is_nobody(pager, acme, receiver, mailbox):
    def level():
        reach = acme.get("reach/")
        assert reach["warning"].encode() in acme.owner.get(acme.pages).content
        assert bool(reach["warning"]) == (reach["level"] != "people")
        return reach["level"]

    assert level() == "nobody"
    presence.note(pager.supervisor.user.pk, 1, True)
    assert level() == "browser"
    pager.wait(20)
    assert level() == "nobody"
    pager.relay(receiver)
    assert level() == "shared"
    pager.channel("email", mailbox.settings)
    assert level() == "people"
    mailbox.script, receiver.script = ["550 No"] * 3, [404] * 3
    pager.alarm()
    assert level() == "nobody", "what failed last time is not counted"
