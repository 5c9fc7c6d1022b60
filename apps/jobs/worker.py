"""What a Celery worker does: run the jobs of a queue, keep their leases, and sweep."""

import errno
import logging
from typing import Any

from celery import shared_task
from celery.signals import worker_ready
from django.conf import settings
from django.utils.module_loading import import_string

from apps.jobs import leases, services
from apps.jobs.models import Job
from apps.jobs.repeating import repeat
from apps.live import events
from apps.projects.tenancy import inside
from ml.errors import BadInputError

_BEAT_S = 2

logger = logging.getLogger(__name__)


@shared_task(name=services.DRAIN_TASK)
def drain(queue: str) -> None:
    while not leases.worker_is_stopping() and (lease := leases.claim(queue)):
        heartbeat = repeat(lease.renew, _BEAT_S)
        try:
            with inside(lease.job.project):
                _run(lease)
        finally:
            heartbeat.set()


def _run(lease: leases.Lease) -> None:
    try:
        import_string(lease.job.task)(lease, **lease.job.arguments)
    except leases.LeaseLostError:
        pass
    except BadInputError as error:
        lease.end(Job.State.FAILED, error=str(error))
    except Exception as error:
        logger.exception("Job %s failed", lease.job.pk)
        is_full = isinstance(error, OSError) and error.errno == errno.ENOSPC
        cause = (
            "The disk is full." if is_full else "A fault in the portal: its log has the details."
        )
        lease.end(Job.State.FAILED, error=cause)
    else:
        lease.end(Job.State.DONE, progress=1)


@worker_ready.connect
def _start_sweeping(**_: Any) -> None:
    repeat(leases.sweep, _BEAT_S)
    repeat(events.prune, 600)
    for name in settings.SWEEPS:
        repeat(import_string(name), _BEAT_S)
