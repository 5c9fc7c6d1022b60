import math
import time

from django.db import models
from django.db.models import Q
from django.utils import timezone

from apps.accounts.models import User
from apps.cameras.models import Camera
from apps.inspections.models.footage import Footage
from apps.inspections.models.method import Element, Version
from apps.projects.models import InProject
from ml.spans import Interval


class Outcome(models.TextChoices):
    PASS = "pass"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"


class Inspection(InProject):  # type: ignore[django-manager-missing]
    """Of an element or, with none, a trainee's practice."""

    class State(models.TextChoices):
        NOT_STARTED = "not_started", "Not started"
        UNDER_WAY = "under_way", "Under way"
        HOLD_POINT = "hold_point", "At a hold point"
        TO_REVIEW = "to_review", "To review"
        TO_SIGN = "to_sign", "To sign"
        PASSED = "passed", "Signed: passed"
        FAILED = "failed", "Signed: failed"

    DECISIONS = [(Outcome.PASS.value, "Pass"), (Outcome.FAIL.value, "Fail")]

    element = models.ForeignKey(Element, models.CASCADE, null=True, related_name="inspections")
    trainee = models.CharField(max_length=100, blank=True)
    version = models.ForeignKey(Version, models.RESTRICT, related_name="+")
    follows = models.OneToOneField("self", models.RESTRICT, null=True, related_name="reinspection")
    is_current = models.BooleanField(default=True, help_text="It has no re-inspection.")
    camera = models.ForeignKey(Camera, models.SET_NULL, null=True, related_name="+")

    # Worked out by `checks.recheck` whenever the evidence changes.
    state = models.CharField(max_length=20, choices=State, default=State.NOT_STARTED)
    verdict = models.CharField(max_length=20, choices=Outcome, default=Outcome.INCONCLUSIVE)
    findings = models.JSONField(default=list)
    model_verdict = models.CharField(max_length=20, choices=Outcome, blank=True)
    model_findings = models.JSONField(default=list)
    evidence = models.CharField(max_length=64, blank=True, help_text="A digest of all of it.")

    decision = models.CharField(max_length=20, choices=DECISIONS, blank=True)
    reason = models.TextField(blank=True)
    decided_by = models.CharField(max_length=254, blank=True)
    decided_at = models.DateTimeField(null=True)
    decided_on = models.CharField(max_length=64, blank=True, help_text="`evidence`, as it was.")
    is_signed = models.BooleanField(default=False)
    correction = models.TextField(blank=True, help_text="Why it was opened after signing.")

    class Meta:
        ordering = ["element_id", "pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["element"], condition=Q(is_current=True), name="one_current_inspection"
            )
        ]

    def __str__(self) -> str:
        return self.element.name if self.element else f"Practice: {self.trainee}"

    @property
    def is_practice(self) -> bool:
        return self.element_id is None

    @property
    def place(self) -> str:
        return self.element.place if self.element else ""

    @property
    def is_outdated(self) -> bool:
        """The evidence has changed since the decision."""
        return bool(self.decision) and self.decided_on != self.evidence

    @property
    def source(self) -> str:
        """Its name in an alert."""
        return f"inspection:{self.pk}"

    @property
    def url(self) -> str:
        return self.project.url("inspection", self.pk)


class Use(InProject):
    """A recording, or a part of one, as evidence in an inspection."""

    inspection = models.ForeignKey(Inspection, models.CASCADE, related_name="uses")
    footage = models.ForeignKey(Footage, models.RESTRICT, related_name="uses")
    from_s = models.FloatField(default=0)
    to_s = models.FloatField(null=True)

    class Meta:
        ordering = ["footage__recording__start_ts", "pk"]
        constraints = [models.UniqueConstraint(fields=["inspection", "footage"], name="one_use")]

    @property
    def is_part(self) -> bool:
        return bool(self.from_s) or self.to_s is not None

    @property
    def is_watched(self) -> bool:
        """Through, by somebody who looked for every step of this method."""
        return set(self.inspection.version.activities) <= set(self.footage.watched_for)

    @property
    def extent(self) -> Interval:
        start_ts, end_ts = self.footage.recording.extent
        return start_ts + self.from_s, min(end_ts, start_ts + (self.to_s or math.inf))


class Release(InProject):
    """Leave to go on past a hold point."""

    inspection = models.ForeignKey(Inspection, models.CASCADE, related_name="releases")
    step = models.CharField(max_length=100)
    released_ts = models.FloatField()
    entered_ts = models.FloatField(default=time.time)
    by = models.CharField(max_length=254)
    note = models.CharField(max_length=200, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["inspection", "step"], name="one_release")]


class NonConformance(InProject):
    inspection = models.OneToOneField(Inspection, models.CASCADE, related_name="nonconformance")
    description = models.TextField()
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    due = models.DateField()
    opened_at = models.DateTimeField(auto_now_add=True)
    closed_at = models.DateTimeField(null=True)
    closed_by = models.CharField(max_length=254, blank=True)
    closed_why = models.TextField(blank=True)

    class Meta:
        ordering = ["due", "pk"]

    @property
    def is_overdue(self) -> bool:
        return self.closed_at is None and self.due < timezone.localdate()
