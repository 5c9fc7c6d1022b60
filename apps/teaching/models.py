"""Examples to learn from, the files that bring them, and runs of training."""

import uuid
from typing import Any

from django.db import models
from django.utils import timezone

from apps.accounts.models import User
from apps.files.places import Place
from apps.jobs.models import Job
from apps.projects.models import InProject
from apps.recordings.models import Recording, SiteModel
from apps.teaching.subjects import CHOICES, SUBJECTS, Subject
from ml.datasets import BACKGROUND


def labels_in(tags: list[str], marks: list[dict[str, Any]] | None) -> set[str]:
    return {*tags, *(mark["label"] for mark in marks or ())} - {BACKGROUND}


class Example(InProject):
    """A clip or some pictures, in a folder of its own, and what a person has said of it.

    A mark is {label, start_s, end_s} on a clip, and {label, frame, box} on pictures, in fractions.
    """

    class State(models.TextChoices):
        WAITING = "waiting"
        LABELLED = "labelled"
        SKIPPED = "skipped"

    class Reason(models.TextChoices):
        """In the order in which they are asked about."""

        WRONG = "wrong", "Alert marked wrong"
        CORRECTION = "correction", "Corrected elsewhere"
        ALIKE = "alike", "More like one"
        UPLOAD = "upload", "Uploaded"
        UNSURE = "unsure", "The model was unsure"

    USABLE = models.Q(state=State.LABELLED, is_ready=True)

    sense = models.CharField(max_length=20, choices=CHOICES)
    key = models.UUIDField(default=uuid.uuid4, unique=True)
    name = models.CharField(max_length=255)
    group = models.CharField(max_length=200, help_text="Never split between training and testing.")
    owner = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    reason = models.CharField(max_length=12, choices=Reason)
    rank = models.FloatField(default=0, help_text="The lowest is asked about first.")

    source = models.CharField(max_length=60, null=True, help_text="Such as `alert:7`.")  # noqa: DJ001
    recording = models.ForeignKey(Recording, models.CASCADE, null=True, related_name="+")
    window_s = models.JSONField(default=list, help_text="Its start and end, within the recording.")

    is_ready = models.BooleanField(default=False)
    problem = models.TextField(blank=True, help_text="Why it cannot be made ready.")
    duration_s = models.FloatField(default=0)
    size = models.BigIntegerField(default=0, help_text="Of what is kept, in bytes.")
    frames = models.PositiveIntegerField(default=0)
    suggestions = models.JSONField(default=list, help_text="The marks that the model would make.")
    likeness = models.JSONField(default=list)
    given_sha256 = models.CharField(max_length=64, blank=True, help_text="Of an uploaded file.")
    kept_sha256 = models.CharField(max_length=64, blank=True, help_text="Of what an export holds.")

    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    marks = models.JSONField(null=True, help_text="Null until somebody has begun.")
    tags = models.JSONField(default=list, help_text="Labels for the whole clip.")
    checked = models.JSONField(default=list, help_text="The classes that were looked for.")
    is_complete = models.BooleanField(default=False, help_text="Unmarked time holds none of them.")
    seen = models.JSONField(default=list, help_text="The frames that were looked at.")
    revision = models.PositiveIntegerField(default=0, help_text="0 until it is edited here.")

    class Meta:
        ordering = ["rank", "pk"]
        indexes = [models.Index(fields=["project", "sense", "state"])]
        constraints = [models.UniqueConstraint(fields=["project", "source"], name="one_example")]

    def __str__(self) -> str:
        return self.name

    @property
    def subject(self) -> Subject:
        return SUBJECTS[self.sense]

    @property
    def folder(self) -> Place:
        """Inside its recording's, so that deleting that leaves nothing behind."""
        home = self.project.folder / str(self.recording.key) if self.recording else None
        return (home or self.project.folder) / "examples" / str(self.key)

    @property
    def clip(self) -> Place:
        return self.folder / ("clip.flac" if self.sense == "sound" else "clip.csv")

    @property
    def given(self) -> Place:
        """The folder of its uploaded original, until it is ready."""
        return self.folder / "given"

    def frame(self, number: int) -> Place:
        return self.folder / f"{number}.jpg"

    @property
    def labels(self) -> list[str]:
        return sorted(labels_in(self.tags, self.marks))

    def ask(self, reason: str, doubt: float = 0) -> None:
        """`doubt`, from 0 to 1, orders those that have the same reason."""
        self.reason, self.rank = reason, self.Reason.values.index(reason) + doubt


class Parcel(InProject):
    """An uploaded file: an example, or an archive that holds a data set or a model."""

    class State(models.TextChoices):
        ARRIVING = "arriving"
        OPENING = "opening"
        PREVIEWED = "previewed", "Ready to import"
        IMPORTING = "importing"
        DONE = "done"

    sense = models.CharField(max_length=20, choices=CHOICES, blank=True)
    key = models.UUIDField(default=uuid.uuid4, unique=True)
    name = models.CharField(max_length=255)
    size = models.BigIntegerField()
    received = models.BigIntegerField(default=0)
    label = models.CharField(max_length=100, blank=True, help_text="Of the whole clip.")
    group = models.CharField(max_length=100, blank=True, help_text="Its day, place or person.")
    owner = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.ARRIVING)
    preview = models.JSONField(null=True)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["-pk"]

    @property
    def folder(self) -> Place:
        return self.project.folder / "parcels" / str(self.key)

    @property
    def original(self) -> Place:
        return self.folder / "original"


class Training(InProject):
    sense = models.CharField(max_length=20, choices=CHOICES)
    job = models.OneToOneField(Job, models.CASCADE, null=True, related_name="+")
    asked_by = models.CharField(max_length=254)
    started_at = models.DateTimeField(null=True)
    parent = models.CharField(max_length=200, blank=True, help_text="The model that was in use.")
    model = models.OneToOneField(SiteModel, models.CASCADE, null=True, related_name="training")
    learnt = models.PositiveIntegerField(default=0, help_text="Examples.")
    held = models.PositiveIntegerField(default=0, help_text="Examples that were kept to test it.")
    comparison = models.JSONField(default=dict)

    class Meta:
        ordering = ["-pk"]

    @property
    def left_s(self) -> float | None:
        """None until enough is done to tell."""
        job = self.job
        if not (job and job.is_unfinished and self.started_at and job.progress > 0.1):
            return None
        return (timezone.now() - self.started_at).total_seconds() * (1 / job.progress - 1)
