"""What a worker does: run the jobs of its queues, keep their leases, and sweep."""

import logging
import threading
import time
from collections.abc import Sequence
from typing import Any

from celery import shared_task
from celery.signals import worker_shutdown
from django.conf import settings
from django.utils.module_loading import import_string

from apps.files.errors import outage
from apps.jobs import leases, services
from apps.jobs.models import Job
from apps.jobs.repeating import repeat
from apps.live import events
from apps.projects.tenancy import inside
from ml.errors import BadInputError

_BEAT_S = 2
_LEAST_REST_S, _PATIENCE_S = 3, 60
_one_job = threading.Lock()
_queues: list[str] = []

logger = logging.getLogger(__name__)


def start(queues: Sequence[str]) -> None:
    """It looks for work by itself too, so a broker that is down only slows it."""
    _queues[:] = queues
    repeat(drain, _BEAT_S / 2)
    repeat(leases.sweep, _BEAT_S)
    if Job.Queue.LIVE in queues:
        repeat(events.prune, 600)
        for name in settings.SWEEPS:
            repeat(import_string(name), _BEAT_S)


@shared_task(name=services.DRAIN_TASK)
def drain(*queues: str) -> None:
    with _one_job:
        while not leases.worker_is_stopping() and (lease := leases.claim(*_queues or queues)):
            heartbeat = repeat(lease.renew, _BEAT_S)
            try:
                with inside(lease.job.project):
                    _end(lease, **_run(lease))
            finally:
                heartbeat.set()


def _run(lease: leases.Lease) -> dict[str, Any]:
    """Returns how it ended."""
    began = time.monotonic()
    try:
        import_string(lease.job.task)(lease, **lease.job.arguments)
    except leases.LeaseLostError:
        return {}
    except Exception as error:
        if cause := outage(error):
            logger.warning("Job %s will be tried again. %s", lease.job.pk, cause)
            return leases.put_off(cause, max(_LEAST_REST_S, time.monotonic() - began))
        if isinstance(error, BadInputError):
            return {"state": Job.State.FAILED, "error": str(error)}
        logger.exception("Job %s failed", lease.job.pk)
        cause = "A fault in the portal: its log has the details."
        return {"state": Job.State.FAILED, "error": cause}
    return {"state": Job.State.DONE, "progress": 1}


def _end(lease: leases.Lease, **how: Any) -> None:
    """It waits for the database, or a restart of that would count as a death of this worker."""
    deadline = time.monotonic() + _PATIENCE_S
    while how:
        try:
            return lease.end(**how)
        except Exception as error:
            if not outage(error) or time.monotonic() > deadline:
                raise
            time.sleep(1)
    return None


@worker_shutdown.connect
def _let_the_job_go(**_: Any) -> None:
    """It goes back in the queue at its next write."""
    _one_job.acquire(timeout=4)
