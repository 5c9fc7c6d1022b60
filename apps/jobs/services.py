"""Queueing, cancelling and retrying jobs."""

from contextlib import suppress
from functools import partial
from typing import Any

from celery import current_app
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from kombu.exceptions import OperationalError

from apps.jobs.models import Job
from apps.live import bell
from apps.live.events import publish
from apps.projects.models import Project
from apps.projects.services import audit

DRAIN_TASK = "jobs.drain"


@transaction.atomic
def enqueue(project: Project, title: str, task: str, queue: str, **arguments: Any) -> Job:
    job = Job.objects.create(
        project=project, title=title, task=task, queue=queue, arguments=arguments
    )
    announce(job)
    return job


@transaction.atomic
def cancel(job: Job, actor: object) -> Job:
    """It takes the lease away, so the worker can write nothing more."""
    unfinished = Job.objects.filter(pk=job.pk, state__in=Job.UNFINISHED)
    if not unfinished.update(state=Job.State.CANCELLED, lease=None, finished_at=timezone.now()):
        raise ValidationError("This job has already finished.")
    audit(job.project, actor, "cancelled a job", job.title)
    return _announce_afresh(job)


@transaction.atomic
def retry(job: Job, actor: object) -> Job:
    stopped = Job.objects.filter(pk=job.pk, state__in=[Job.State.FAILED, Job.State.CANCELLED])
    if not stopped.update(
        state=Job.State.QUEUED, attempts=0, progress=0, error="", finished_at=None, lease_until=None
    ):
        raise ValidationError("Only a failed or cancelled job can be tried again.")
    audit(job.project, actor, "retried a job", job.title)
    return _announce_afresh(job)


def announce(job: Job) -> None:
    """Tell the browsers and, if the job is waiting, a worker."""
    if not job.is_routine or job.state == Job.State.FAILED:
        publish(job.project, "job", id=job.pk, state=job.state, progress=job.progress)
    if job.state == Job.State.QUEUED:
        transaction.on_commit(partial(_nudge, job.queue))


def _nudge(queue: str) -> None:
    """If this fails, a worker finds the job within a second anyway."""
    with bell.if_redis_answers() as is_up, suppress(OperationalError, OSError):
        if is_up:
            current_app.send_task(DRAIN_TASK, args=[queue], queue=queue, retry=False, expires=60)


def _announce_afresh(job: Job) -> Job:
    job.refresh_from_db()
    announce(job)
    return job
