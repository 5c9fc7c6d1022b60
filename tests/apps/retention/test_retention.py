import pytest
from django.conf import settings
from django.test import TestCase

from apps.retention import services
from tests.apps.cast import MONDAY_10PM
from tests.apps.crews.conftest import Crew
from tests.apps.furniture import furnish_inspections

DAY_S = 86400


@pytest.fixture
def later(clock):
    def later(days):
        clock.shift(days * DAY_S)
        with TestCase.captureOnCommitCallbacks(execute=True):
            services.sweep()

    clock.shift(DAY_S)
    assert settings.SESSION_COOKIE_AGE > 4000 * DAY_S
    return later


def kept(tenant, what="recordings/"):
    return {each["id"] for each in tenant.get(what)}


def test_nothing_goes_without_a_rule_nor_on_its_first_day(later, acme, rival):
    ours, theirs = acme.upload()["id"], rival.upload()["id"]
    later(3650)
    acme.patch("retention/", recordings_days=30)
    later(0.9)
    assert (
        kept(acme) == {ours}
        and b"<td>Recordings</td>" in acme.owner.get(acme.pages + "settings/retention/").content
    )
    later(0.2)
    assert (kept(acme), kept(rival)) == (set(), {theirs})
    assert not any(acme.project.folder.files()) and any(rival.project.folder.files())


def test_evidence_for_a_signed_report_or_an_open_alert_outlasts_the_rule(later, acme):
    photo, loud = furnish_inspections(acme)["footage"], acme.upload(start=MONDAY_10PM)["id"]
    (alert,) = (each["id"] for each in acme.get("alerts/") if each["kind"] == "loud_work")
    acme.patch("retention/", recordings_days=1, sound_days=1, alerts_days=5)
    later(30)
    assert kept(acme) == {photo, loud}
    assert acme.owner.get(f"{acme.api}recordings/{loud}/sound/").status_code == 200
    acme.post(f"alerts/{alert}/answer/", state="resolved")
    later(1)
    assert kept(acme) == {photo} and alert in kept(acme, "alerts/")
    later(5)
    assert alert not in kept(acme, "alerts/")
    assert any(each.name.endswith(".pdf") for each in acme.project.folder.files())


def test_sound_can_go_and_leave_its_bars(later, acme):
    recording, before = acme.upload()["id"], acme.spans()
    acme.patch("retention/", sound_days=7)
    later(6)
    assert any(acme.project.folder.files())
    later(2)
    assert acme.spans() == before != [] and not any(acme.project.folder.files())
    assert "retention" in acme.post(f"recordings/{recording}/analyse/", expect=400)["detail"]


def test_wearables_have_a_rule_of_their_own(later, acme):
    (crew := Crew(acme)).upload(crew.enrol())
    for alert in acme.get("alerts/"):
        acme.post(f"alerts/{alert['id']}/answer/", state="resolved")
    acme.patch("retention/", recordings_days=1)
    later(5)
    assert acme.get("wearable-files/")
    acme.patch("retention/", wearables_days=1)
    later(2)
    assert not acme.get("wearable-files/") and not any(acme.project.folder.files())
