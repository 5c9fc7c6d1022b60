"""One worker holds a job at a time, and only the holder can write its results."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from celery.worker import state as worker
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django_scopes import scopes_disabled

from apps.jobs import services
from apps.jobs.models import Job
from apps.projects.tenancy import inside

TERM = timedelta(seconds=12)
MAX_ATTEMPTS = 3


class LeaseLostError(Exception):
    """The job was cancelled, deleted or given to another worker."""


def worker_is_stopping() -> bool:
    return worker.should_stop is not None


@dataclass(frozen=True)
class Lease:
    job: Job

    @contextmanager
    def commit(self, progress: float | None = None) -> Iterator[None]:
        """A transaction that happens only if this worker still holds the job."""
        if worker_is_stopping():
            self.end(Job.State.QUEUED, attempts=F("attempts") - 1)
        with transaction.atomic():
            if not self.renew():
                raise LeaseLostError
            if progress is not None:
                self._held().update(progress=progress)
                self.job.progress = progress
                services.announce(self.job)
            yield

    def report(self, progress: float | None) -> None:
        """With nothing to write. Like `commit`, it stops a worker that has lost the job."""
        with self.commit(progress):
            pass

    def renew(self) -> bool:
        return bool(self._held().update(lease_until=timezone.now() + TERM))

    @transaction.atomic
    def end(self, state: str, **fields: Any) -> None:
        if state == Job.State.DONE and self.job.is_routine:
            self._held().delete()
            return
        finished_at = None if state == Job.State.QUEUED else timezone.now()
        if self._held().update(state=state, lease=None, finished_at=finished_at, **fields):
            services.announce(Job.objects.get(pk=self.job.pk))

    @scopes_disabled()
    def _held(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, state=Job.State.RUNNING, lease=self.job.lease)


def claim(queue: str) -> Lease | None:
    """Take the job that has waited longest."""
    with scopes_disabled():
        jobs = Job.objects.select_related("project__organisation")
    waiting = jobs.filter(queue=queue, state=Job.State.QUEUED).order_by("pk")
    while job := waiting.first():
        job.state, job.lease = Job.State.RUNNING, uuid.uuid4()
        held = {"state": job.state, "lease": job.lease, "lease_until": timezone.now() + TERM}
        with inside(job.project), transaction.atomic():
            if waiting.filter(pk=job.pk).update(**held, attempts=F("attempts") + 1):
                services.announce(job)
                return Lease(job)
    return None


def sweep() -> None:
    """Requeue what dead workers held, and wake a queue whose message was lost."""
    with scopes_disabled():
        jobs = Job.objects.select_related("project__organisation")
    running = jobs.filter(state=Job.State.RUNNING)
    for job in running.filter(lease_until__lt=timezone.now()):
        with inside(job.project):
            if job.attempts < MAX_ATTEMPTS:
                Lease(job).end(Job.State.QUEUED)
            else:
                error = f"The worker died {MAX_ATTEMPTS} times on this. It may be short of memory."
                Lease(job).end(Job.State.FAILED, error=error)
    idle = jobs.filter(state=Job.State.QUEUED).exclude(queue__in=running.values("queue"))
    for queue in idle.order_by().values_list("queue", flat=True).distinct():
        services.nudge(queue)
