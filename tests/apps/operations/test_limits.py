"""Quotas, rates, and a disk that fills."""

import time

import pytest

from apps.accounts.models import User
from apps.files import room
from apps.jobs import processes
from apps.operations import chores
from tests import sounds
from tests.apps.cast import MONDAY_10PM, logged_in, ts, work


@pytest.fixture
def limit(acme):
    operator = logged_in(User.objects.create(email="op@example.com", is_operator=True))
    path = f"/api/v1/operator/orgs/{acme.organisation.pk}/limits/"
    return lambda **limits: operator.patch(path, limits, "application/json").json()


def test_a_full_quota_refuses_uploads_but_not_live_sound_nor_another_tenant(acme, rival, limit):
    acme.post("uploads/", name="a", size=2**30 - 5)
    assert limit(storage_gb=1)["stored_bytes"] == 2**30 - 5
    assert "of its 1 GB" in acme.post("uploads/", expect=400, name="b", size=6)["detail"]
    acme.post("teaching-uploads/", expect=400, name="b", size=6)
    rival.post("uploads/", name="b", size=6)
    sensor = acme.post("sensors/", name="Mic")
    assert acme.chunk(sensor, sounds.site()[: sounds.RATE], time.time() - 2).status_code == 201


def test_past_its_waiting_jobs_an_organisation_waits(acme, limit):
    limit(jobs_waiting=1)
    acme.upload(b"sound", analyse=False)
    assert "1 jobs waiting" in acme.post("uploads/", expect=400, name="b", size=6)["detail"]
    work()
    acme.post("uploads/", name="b", size=6)


def test_a_caller_past_the_rate_waits_and_nobody_else(acme, settings, clock):
    settings.REQUESTS_A_MINUTE, viewer = 3, acme.person("viewer")
    answers = [acme.owner.get(acme.api) for _ in range(4)]
    assert [each.status_code for each in answers] == [200, 200, 200, 429]
    assert viewer.get(acme.api).status_code == 200
    clock.shift(int(answers[-1]["Retry-After"]))
    assert acme.owner.get(acme.api).status_code == 200


def test_an_organisation_past_its_rate_can_still_answer_alerts(acme, limit, clock):
    clock.shift(86400)
    acme.upload(start=MONDAY_10PM)
    (alert,) = acme.get("alerts/")
    limit(requests_a_minute=1)
    acme.get("spans/")
    acme.call("get", "spans/", 429)
    assert "Loud work" in acme.owner.get(acme.pages + "alerts/banner/").text and acme.get("alerts/")
    acme.post(f"alerts/{alert['id']}/answer/", state="acknowledged")


def test_a_filling_disk_warns_then_refuses_uploads_while_alarms_go_on(acme, rival, settings, clock):
    if settings.S3_URL:
        pytest.skip("a bucket has no disk that the portal can see")
    User.objects.filter(pk=acme.owner.user.pk).update(is_operator=True)
    clock.move_to(ts(MONDAY_10PM) + 60)
    begun, spare = acme.post("uploads/", name="a", size=5), settings.SPARE_DISK_BYTES

    def leave(spares):
        settings.SPARE_DISK_BYTES = room.free_bytes() / spares if spares else spare
        processes.pulse("courier")()
        chores.warn_of_disk()
        return [(each["kind"], each["state"]) for each in acme.get("alerts/")]

    settings.DATA_DIR.joinpath("ballast").touch()
    assert leave(2) == [("disk", "open")] and not rival.get("alerts/")
    acme.post("uploads/", name="b", size=5)
    leave(0.4)
    acme.post("uploads/", expect=400, name="c", size=5)
    acme.owner.raise_request_exception = False
    assert acme.send(begun, 0, b"sound").status_code == 503
    sensor, loud = acme.post("sensors/", name="Mic"), sounds.site()
    for second in range(0, 40, 5):
        acme.chunk(
            sensor, loud[second * sounds.RATE :][: 5 * sounds.RATE], ts(MONDAY_10PM) + second
        )
        work()
    assert leave(None) == [("loud_work", "open"), ("disk", "withdrawn")]
    assert acme.send(begun, 0, b"sound").status_code == 200
