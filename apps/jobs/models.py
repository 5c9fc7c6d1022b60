from django.db import models

from apps.projects.models import InProject


class Job(InProject):
    """A piece of background work. This row is the record; the queue only hurries it along."""

    class State(models.TextChoices):
        QUEUED = "queued", "Waiting"
        RUNNING = "running", "Working"
        DONE = "done", "Done"
        FAILED = "failed", "Failed"
        CANCELLED = "cancelled", "Cancelled"

    class Queue(models.TextChoices):
        LIVE = "live"
        ANALYSIS = "analysis"
        TRAINING = "training"

    UNFINISHED = (State.QUEUED, State.RUNNING)

    title = models.CharField(max_length=300)
    task = models.CharField(max_length=200, help_text="The dotted path of a function.")
    arguments = models.JSONField(default=dict)
    queue = models.CharField(max_length=20, choices=Queue)
    state = models.CharField(max_length=20, choices=State, default=State.QUEUED)
    progress = models.FloatField(default=0, help_text="From 0 to 1.")
    error = models.TextField(blank=True)
    attempts = models.PositiveIntegerField(default=0)
    lease = models.UUIDField(null=True)
    lease_until = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]
        indexes = [models.Index(fields=["state", "queue"])]

    @property
    def is_unfinished(self) -> bool:
        return self.state in self.UNFINISHED

    @property
    def can_retry(self) -> bool:
        return self.state in (self.State.FAILED, self.State.CANCELLED)

    @property
    def is_routine(self) -> bool:
        """A live stream makes a job every few seconds: those leave a row only if they fail."""
        return self.queue == self.Queue.LIVE
