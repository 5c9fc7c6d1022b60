"""Permits, and darkness, over a camera that the real model watches."""

import pytest

from apps.cameras.models import Camera
from apps.permits import reminders
from apps.zones import unwatched
from tests.apps.cast import MONDAY_9AM, ts
from tests.cameras import UNDER_THE_TRACKS


def issue(acme, zone, start, end, method="machine", **more):
    fields = {"reference": "P7", "issuer": "Site engineer", "method": method, "zones": [zone]}
    return acme.post("permits/", start=start, end=end, **fields | more)


def digs(acme):
    return [alert["breach"] for alert in acme.get("alerts/", kind="digging")]


def test_permitted_work_is_logged_and_raises_nothing(watch, dig, acme):
    site = watch()
    permit = issue(acme, site.zone, site.now, site.now + 3600)["id"]
    site.show(dig[14:56])
    (work,) = acme.get(f"permits/{permit}/work/")
    assert site.alerts() == [] and (work["kind"], work["zone"]) == ("digging", "Gas main")
    assert b"Digging</a> in Gas main" in acme.owner.get(f"{acme.pages}permits/{permit}/").content


@pytest.mark.parametrize(
    ("wrong", "breach"),
    [
        ("method", "Wrong method: permit P7 allows work by hand only."),
        ("zone", "Wrong zone: permit P7 is for Verge."),
        ("time", "Too early: permit P7 begins at Mon 1 Jun 11:10 BST."),
    ],
)
def test_work_outside_a_permit_alarms_and_says_how(watch, dig, acme, wrong, breach):
    site = watch()
    verge = acme.post("zones/", camera=site.id, name="Verge", outline=UNDER_THE_TRACKS)["id"]
    start = site.now + 600 * (wrong == "time")
    zone, method = verge if wrong == "zone" else site.zone, "hand" if wrong == "method" else "both"
    issue(acme, zone, start, start + 3600, method)
    site.show(dig[14:56])
    assert digs(acme) == [breach]


@pytest.mark.parametrize("how", ["ran out", "was revoked"])
def test_work_that_outlasts_its_permit_alarms_with_its_evidence(watch, dig, acme, how):
    site = watch()
    permit = issue(acme, site.zone, site.now, site.now + (3600 if "revoked" in how else 21))["id"]
    site.show(dig[14:56])
    if "revoked" in how:
        acme.post(f"permits/{permit}/revoke/", reason="A cable was found")
    assert digs(acme) == []
    site.show(dig[14:56])
    assert digs(acme) == [f"Permit P7 {how} at Mon 1 Jun 11:00 BST."]
    assert acme.get("alerts/")[0]["clip"] and acme.get(f"permits/{permit}/work/")


def test_an_uploaded_video_is_held_to_the_permits_of_its_time(acme, rendered):
    camera, film = acme.film(rendered("dig"))
    permit = issue(acme, acme.get("zones/")[0]["id"], MONDAY_9AM, ts(MONDAY_9AM) + 60)["id"]
    acme.upload(rendered("dig").read_bytes(), "again.mp4", camera=camera["id"])
    assert [alert["source"] for alert in acme.get("alerts/")] == [f"recording:{film['id']}"]
    assert len(acme.get(f"permits/{permit}/work/")) == 1


def test_it_warns_once_before_the_end_and_again_after_an_extension(watch, acme):
    site = watch()
    permit = issue(acme, site.zone, site.now, site.now + 7200)["id"]

    def after(seconds):
        site.now += seconds
        reminders.sweep()
        return [state for _, state in site.alerts()]

    assert (after(5399), after(1), after(60)) == ([], ["open"], ["open"])
    assert b"data-ringing" not in acme.owner.get(acme.pages).content
    acme.post(f"permits/{permit}/extend/", end=site.now + 3600)
    assert (after(1), after(1800)) == (["withdrawn"], ["withdrawn", "open"])
    assert after(1800) == ["withdrawn"] * 2
    acme.post(f"permits/{permit}/extend/", end=site.now + 3600, expect=400)


@pytest.mark.parametrize(
    ("start", "end", "hours"),
    [
        ("2026-06-01T22:00", "2026-06-02T02:00", 4),
        ("2026-03-28T22:00", "2026-03-29T06:00", 7),
        ("2026-10-24T22:00", "2026-10-25T06:00", 9),
        ("2026-10-24T22:00", "2026-10-25T01:30", 3.5),  # shown twice: the narrower window
        ("2026-10-25T01:30", "2026-10-25T06:00", 4.5),
        ("2026-03-29T01:30", "2026-03-29T06:00", None),  # never shown
        ("2026-06-01T22:00", "2026-06-01T02:00", None),
        ("2026-06-01T22:00", "2027-06-01T22:00", None),
        ("2026-06-01T22:00", "soon", None),
    ],
)
def test_a_window_is_right_across_midnight_and_clock_changes(watch, acme, start, end, hours):
    form = {"reference": "P7", "issuer": "Site", "method": "hand", "zones": [watch().zone]}
    page = acme.owner.post(f"{acme.pages}permits/new/", form | {"start_ts": start, "end_ts": end})
    lengths = [(ts(each["end"]) - ts(each["start"])) / 3600 for each in acme.get("permits/")]
    assert lengths == [hours] if hours else page.context["form"].errors and not lengths


def test_the_night_pages_nobody_until_it_outlasts_the_morning(watch, dig, acme, clock):
    clock.move_to(ts("2026-06-01T22:00:00+01:00"))
    site, dark = watch(), dig[0] // 20
    site.show([*dig[:8], *[dark] * 40])
    assert site.state() == "dark" and not acme.get("alerts/")[0]["is_alarm"]
    assert b'class="banner' not in acme.owner.get(acme.pages).content
    with acme.inside():
        site.now = ts("2026-06-02T08:00:00+01:00")
        Camera.objects.update(seen_ts=site.now)
    unwatched.sweep(settles_s=0)
    assert b"data-ringing" in acme.owner.get(acme.pages).content


def test_a_pause_between_two_permits_is_not_work(watch, dig, acme):
    site = watch()
    issue(acme, site.zone, site.now, site.now + 21)
    issue(acme, site.zone, site.now + 25, site.now + 3600, reference="P8")
    site.show(dig[14:56] * 2)
    assert digs(acme) == []
