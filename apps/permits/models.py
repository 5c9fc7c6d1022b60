import time

from django.db import models
from django.db.models import F, Q

from apps.alerts import kinds
from apps.projects.models import Area, InProject
from apps.recordings.models import Recording
from ml.spans import Interval

_BY_HAND = ("crouching", "earth_rod")  # kinds of alert; the cameras' others are a machine's
HEARD = {kinds.HOT_WORK: "hot", kinds.LOUD_WORK: "noisy"}  # the method that each of these needs


def in_force() -> Q:
    return Q(start_ts__lte=time.time(), end_ts__gt=time.time(), revoked_ts=None)


class Permit(InProject):  # type: ignore[django-manager-missing]
    """A record: it can be extended or revoked, and never otherwise changed or deleted."""

    class Method(models.TextChoices):
        MACHINE = "machine", "By machine"
        HAND = "hand", "By hand"
        BOTH = "both", "By machine and by hand"
        HOT = "hot", "Hot work"
        NOISY = "noisy", "Noisy work out of hours"

    class State(models.TextChoices):
        COMING = "coming", "Not begun"
        IN_FORCE = "in_force", "In force"
        ENDED = "ended", "Ran out"
        REVOKED = "revoked"

    reference = models.CharField(max_length=60)
    issuer = models.CharField(max_length=100)
    method = models.CharField(max_length=10, choices=Method)
    place = models.CharField(max_length=300, help_text="The names of its zones when it was issued.")
    area = models.ForeignKey(
        Area, models.RESTRICT, null=True, related_name="+", help_text="Of hot or noisy work."
    )
    start_ts = models.FloatField()
    end_ts = models.FloatField()
    entered_by = models.CharField(max_length=254)
    entered_at = models.DateTimeField(auto_now_add=True)
    revoked_ts = models.FloatField(null=True)
    revoked_by = models.CharField(max_length=254, blank=True)
    revoked_why = models.CharField(max_length=200, blank=True)
    is_warned = models.BooleanField(default=False, help_text="That it is running out.")

    class Meta:
        ordering = ["-end_ts", "-pk"]
        indexes = [models.Index(fields=["end_ts"])]
        constraints = [
            models.CheckConstraint(condition=Q(start_ts__lt=F("end_ts")), name="permit_has_length")
        ]

    def __str__(self) -> str:
        return self.reference

    @property
    def window(self) -> Interval:
        return self.start_ts, min(self.end_ts, self.revoked_ts or self.end_ts)

    @property
    def state(self) -> Permit.State:
        if self.revoked_ts:
            return self.State.REVOKED
        if time.time() >= self.end_ts:
            return self.State.ENDED
        return self.State.IN_FORCE if time.time() >= self.start_ts else self.State.COMING

    @property
    def is_over(self) -> bool:
        return self.state in (self.State.REVOKED, self.State.ENDED)

    @property
    def subject(self) -> str:
        """Its name in an alert."""
        return f"permit:{self.pk}"

    @property
    def is_to_dig(self) -> bool:
        return self.method not in HEARD.values()

    def allows(self, kind: str) -> bool:
        if kind in HEARD:
            return self.method == HEARD[kind]
        needed = self.Method.HAND if kind in _BY_HAND else self.Method.MACHINE
        return self.method in (needed, self.Method.BOTH)


class Work(InProject):
    """A stretch of work that a permit allowed."""

    permit = models.ForeignKey(Permit, models.CASCADE, related_name="work")
    recording = models.ForeignKey(Recording, models.SET_NULL, null=True, related_name="+")
    kind = models.CharField(max_length=40)
    zone = models.CharField(max_length=100)
    start_ts = models.FloatField()
    end_ts = models.FloatField()

    class Meta:
        ordering = ["-start_ts"]

    @property
    def link(self) -> str:
        return self.recording.chart_url(self.start_ts, self.end_ts) if self.recording else ""
