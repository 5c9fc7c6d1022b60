"""One worker holds a job at a time, and only the holder can write its results."""

import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import psutil
from celery.worker import state as worker
from django.db import transaction
from django.db.models import F, Min, Q, QuerySet
from django.template.defaultfilters import filesizeformat
from django.utils import timezone
from django_scopes import scope, scopes_disabled

from apps.jobs import services
from apps.jobs.models import Job
from apps.projects.tenancy import inside

TERM = timedelta(seconds=12)
MAX_ATTEMPTS = 3
_served, _served_project = defaultdict[int, float](float), defaultdict[int, float](float)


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
        memory_bytes = psutil.Process().memory_info().rss
        until = timezone.now() + TERM
        return bool(self._held().update(lease_until=until, memory_bytes=memory_bytes))

    @transaction.atomic
    def end(self, state: str, **fields: Any) -> None:
        if state == Job.State.DONE and self.job.is_routine:
            self._held().delete()
            return
        finished_at = None if state == Job.State.QUEUED else timezone.now()
        fields = {"lease_until": None} | fields
        if self._held().update(state=state, lease=None, finished_at=finished_at, **fields):
            services.announce(Job.objects.get(pk=self.job.pk))

    @scopes_disabled()
    def _held(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, state=Job.State.RUNNING, lease=self.job.lease)


def put_off(cause: str, rest_s: float) -> dict[str, Any]:
    """How a job ends that an outage has stopped. It is no try of its own."""
    return {
        "state": Job.State.QUEUED,
        "attempts": F("attempts") - 1,
        "error": f"{cause} It will be tried again.",
        "lease_until": timezone.now() + timedelta(seconds=rest_s),
    }


def claim(*queues: str) -> Lease | None:
    """From the first of these queues that has a job."""
    for queue in queues:
        is_due = Q(lease_until=None) | Q(lease_until__lte=timezone.now())
        waiting = _jobs().filter(is_due, queue=queue, state=Job.State.QUEUED)
        for pk in _in_turn(waiting, queue):
            if (job := waiting.filter(pk=pk).first()) and _take(job, waiting):
                _served[job.project.organisation_id] = _served_project[job.project_id] = (
                    time.monotonic()
                )
                return Lease(job)
    return None


def _in_turn(waiting: QuerySet[Job], queue: str) -> list[int]:
    """Each project's oldest job. First comes the organisation that has the fewest running, and
    then the one, and its project, that this worker served longest ago."""
    where = "project__organisation"
    oldest = list(waiting.order_by().values_list(where, "project").annotate(Min("pk")))
    running = _jobs().filter(queue=queue, state=Job.State.RUNNING)
    busy = Counter(running.values_list(where, flat=True) if oldest else ())
    oldest.sort(key=lambda x: (busy[x[0]], _served[x[0]], _served_project[x[1]], x[2]))
    return [pk for *_, pk in oldest]


def _take(job: Job, waiting: QuerySet[Job]) -> bool:
    organisation = job.project.organisation
    most = None if job.is_routine else organisation.jobs_at_once
    running = _jobs().filter(project__organisation=organisation, state=Job.State.RUNNING)
    job.state, job.lease, job.error = Job.State.RUNNING, uuid.uuid4(), ""
    held = {"state": job.state, "lease": job.lease, "lease_until": timezone.now() + TERM}
    # A limit is counted in the organisation's turn, so that two workers cannot both pass it.
    with (
        scope(organisation=organisation, project=None if most else job.project),
        transaction.atomic(),
    ):
        if most and running.filter(queue=job.queue).count() >= most:
            return False
        if not waiting.filter(pk=job.pk).update(**held, error="", attempts=F("attempts") + 1):
            return False
        with inside(job.project):
            services.announce(job)
    return True


def sweep() -> None:
    """Requeue what dead workers held."""
    lapsed = _jobs().filter(state=Job.State.RUNNING, lease_until__lt=timezone.now())
    for job in lapsed:
        with inside(job.project):
            if job.attempts < MAX_ATTEMPTS:
                Lease(job).end(Job.State.QUEUED)
            else:
                Lease(job).end(Job.State.FAILED, error=_cause_of_death(job))


def _cause_of_death(job: Job) -> str:
    memory = f", holding {filesizeformat(job.memory_bytes)} of memory" * bool(job.memory_bytes)
    return (
        f"The worker died {MAX_ATTEMPTS} times on this, so it is set aside. The last time it was "
        f"{job.progress:.0%} done{memory}. It may be short of memory, or the file may be damaged."
    )


@scopes_disabled()
def _jobs() -> QuerySet[Job]:
    return Job.objects.select_related("project__organisation")
