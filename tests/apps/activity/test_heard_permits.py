from ml.spans import Span
from tests import sounds
from tests.apps.cast import MONDAY_9AM, MONDAY_10PM, ts

GRINDING = sounds.wav(sounds.site([Span("grinding", 2, 18)], 20))


def permit(tenant, method, start, first_s=-60, last_s=60, **more):
    window = {"start": ts(start) + first_s, "end": ts(start) + last_s}
    return tenant.post("permits/", reference="P1", issuer="Site", method=method, **window, **more)


def standing(tenant):
    return [(a["kind"], a["breach"]) for a in tenant.get("alerts/") if a["state"] == "open"]


def test_grinding_needs_a_permit_for_its_area(acme):
    yard, roof = (acme.post("areas/", name=name)["id"] for name in ("Yard", "Roof"))
    permit(acme, "hot", MONDAY_9AM, area=roof)
    acme.upload(GRINDING, area=yard)
    assert standing(acme) == [("hot_work", "Wrong area: permit P1 is for Roof.")]
    own = permit(acme, "hot", MONDAY_9AM, area=yard)
    assert standing(acme) == []
    assert [(w["kind"], w["zone"]) for w in acme.get(f"permits/{own['id']}/work/")] == [
        ("hot_work", "Yard")
    ]


def test_work_past_its_end_is_raised_and_at_night_it_needs_both_permits(acme):
    permit(acme, "hot", MONDAY_10PM, last_s=8)
    acme.upload(GRINDING, start=MONDAY_10PM)
    hot, loud = standing(acme)
    assert (hot[0], loud) == ("hot_work", ("loud_work", "")) and "ran out" in hot[1]
    assert ts(acme.get("alerts/")[0]["start"]) == ts(MONDAY_10PM) + 8
    permit(acme, "noisy", MONDAY_10PM)
    assert standing(acme) == [hot]


def test_a_site_can_do_without_and_a_permit_to_dig_still_needs_zones(acme):
    acme.patch("", hot_work_needs_permit=False)
    acme.upload(GRINDING)
    assert acme.spans()[0][0] == "grinding" and standing(acme) == []
    window = {"start": MONDAY_9AM, "end": MONDAY_10PM}
    acme.call("post", "permits/", 400, reference="P", issuer="S", method="hand", **window)
