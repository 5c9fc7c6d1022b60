"""Who is told of which alerts, and which are kept quiet."""

import time

from django.db import models

from apps.alerts.kinds import KINDS, Severity
from apps.projects.models import Area, InProject


class Matching(InProject):
    """What is left empty matches every alert."""

    kinds = models.JSONField(default=list)
    area = models.ForeignKey(Area, models.RESTRICT, null=True, related_name="+")

    class Meta:
        abstract = True

    @property
    def kinds_in_words(self) -> str:
        return ", ".join(KINDS[kind].label for kind in self.kinds)

    def matches(self, kind: str, area_id: int | None) -> bool:
        return (not self.kinds or kind in self.kinds) and self.area_id in (None, area_id)


class Route(Matching):
    """A rule. The first that matches an alert decides who is told."""

    class Hours(models.TextChoices):
        ANY = "any", "At any time"
        WORKING = "working", "In working hours"
        OUTSIDE = "outside", "Outside working hours"

    severity = models.CharField(max_length=10, choices=Severity, blank=True)
    hours = models.CharField(max_length=10, choices=Hours, default=Hours.ANY)
    first = models.JSONField(default=list, help_text="Roles, and people as `user:ID`.")
    then = models.JSONField(default=list)
    wait_min = models.PositiveIntegerField(null=True, help_text="Null for the severity's own.")
    escalates = models.BooleanField(default=True, help_text="A danger always does.")
    skips = models.JSONField(default=list, help_text="The ids of channels that it leaves out.")
    position = models.IntegerField(default=0)

    class Meta:
        ordering = ["position", "-pk"]

    @property
    def steps(self) -> list[list[str]]:
        """Those that name somebody."""
        return [step for step in (self.first, self.then) if step]


class Mute(Matching):
    subject = models.CharField(max_length=60, blank=True, help_text="Such as `zone:3`.")
    about = models.CharField(max_length=310, blank=True, help_text="The subject, in words.")
    reason = models.CharField(max_length=200)
    by = models.CharField(max_length=254)
    start_ts = models.FloatField(default=time.time)
    end_ts = models.FloatField()

    class Meta:
        ordering = ["-pk"]

    @property
    def is_active(self) -> bool:
        return time.time() < self.end_ts
