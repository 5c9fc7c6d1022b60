import errno
from unittest.mock import Mock

import pytest
from django.utils import timezone

from apps.accounts.models import Organisation
from apps.files.places import Place
from apps.jobs import leases, services
from apps.jobs.models import Job
from apps.projects.tenancy import inside
from tests import sounds
from tests.apps.cast import work


def expire(tenant):
    with tenant.inside():
        Job.objects.update(lease_until=timezone.now())
    leases.sweep()


def cannot_write(tenant, lease):
    with tenant.inside(), pytest.raises(leases.LeaseLostError), lease.commit():
        pass
    return True


def test_one_worker_holds_a_job_and_one_that_was_given_up_for_dead_cannot_write(acme):
    acme.upload(analyse=False)
    first = leases.claim("analysis")
    leases.sweep()
    assert leases.claim("analysis") is None
    expire(acme)
    assert leases.claim("analysis").job == first.job
    assert cannot_write(acme, first)


def test_a_job_that_keeps_killing_its_worker_is_set_aside(acme):
    acme.upload(analyse=False)
    for _ in range(leases.MAX_ATTEMPTS):
        assert leases.claim("analysis")
        expire(acme)
    (job,) = acme.get("jobs/")
    assert job["state"] == "failed" and "died 3 times" in job["error"]


def test_cancel_stops_the_writing_and_retry_finishes_the_job(acme):
    job = acme.upload(analyse=False)["job"]["id"]
    lease = leases.claim("analysis")
    assert acme.post(f"jobs/{job}/cancel/")["state"] == "cancelled"
    assert cannot_write(acme, lease)
    acme.post(f"jobs/{job}/cancel/", expect=400)
    acme.post(f"jobs/{job}/retry/")
    work()
    sounds.assert_like(acme.spans())
    acme.post(f"jobs/{job}/retry/", expect=400)


def test_progress_is_published_as_it_goes(acme):
    acme.upload(sounds.wav(sounds.site(duration_s=260)))
    told = [event["data"] for event in acme.get("events/") if event["kind"] == "job"]
    assert any(0 < data["progress"] < 1 for data in told)
    assert (told[0]["state"], told[-1]["state"]) == ("queued", "done")


def test_one_tenants_backlog_does_not_hold_up_anothers_job(acme, rival):
    for tenant in (acme, acme, acme, acme, rival):
        tenant.upload(b"sound", analyse=False)
    order = []
    while lease := leases.claim("analysis"):
        order.append(lease.job.project.organisation.name)
        with inside(lease.job.project):
            lease.end(Job.State.DONE)
    assert len(order) == 5 and "Rival" in order[:2]


def test_an_organisation_runs_no_more_jobs_at_once_than_its_limit(acme):
    Organisation.objects.update(jobs_at_once=1)
    for _ in range(2):
        acme.upload(b"sound", analyse=False)
    first = leases.claim("analysis")
    assert leases.claim("analysis") is None
    acme.post(f"jobs/{first.job.pk}/cancel/")
    assert leases.claim("analysis")


def test_a_job_that_meets_a_full_disk_waits_and_loses_no_try(acme, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Place, "write", Mock(side_effect=OSError(errno.ENOSPC, "Full")))
        job = acme.upload()["job"]
    assert (job["state"], job["attempts"]) == ("queued", 0) and "disk is full" in job["error"]
    expire(acme)
    work()
    sounds.assert_like(acme.spans())
    assert acme.get(f"jobs/{job['id']}/")["error"] == ""


def test_text_with_a_nul_in_it_can_be_stored(acme):
    with acme.inside():
        job = services.enqueue(acme.project, "AX3\0", "task", "live", cells=["AX3\0\0", "\\u0000"])
        job.refresh_from_db()
    assert [x.strip("\0") for x in (job.title, *job.arguments["cells"])] == [
        "AX3",
        "AX3",
        "\\u0000",
    ]
