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
    lease_until = models.DateTimeField(null=True, help_text="Or, while it waits: not before.")
    memory_bytes = models.BigIntegerField(default=0, help_text="Its worker's, at the last beat.")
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


class Process(models.Model):
    """One of the installation's processes, as it last said itself."""

    key = models.UUIDField(unique=True)
    role = models.CharField(max_length=10)
    host = models.CharField(max_length=255)
    pid = models.PositiveIntegerField()
    version = models.CharField(max_length=40)
    queues = models.CharField(max_length=60, blank=True)
    device = models.CharField(max_length=300, blank=True, help_text="That runs its models.")
    load = models.PositiveIntegerField(default=0, help_text="Open sockets, or cameras.")
    memory_bytes = models.BigIntegerField()
    free_bytes = models.BigIntegerField(help_text="On its data folder's disk.")
    is_disk_low = models.BooleanField()
    started_ts = models.FloatField()
    seen_ts = models.FloatField()

    class Meta:
        ordering = ["pk"]
