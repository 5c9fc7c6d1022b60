import time

from django.db import models

from apps.accounts.models import User
from apps.alerts import kinds
from apps.alerts.kinds import Severity
from apps.files.places import Place
from apps.projects.models import Area, InProject


class Alert(InProject):  # type: ignore[django-manager-missing]
    """It holds its own evidence, so it can be read whatever becomes of its source."""

    class State(models.TextChoices):
        OPEN = "open"
        ACKNOWLEDGED = "acknowledged"
        RESOLVED = "resolved"
        WRONG = "wrong", "Marked wrong"
        WITHDRAWN = "withdrawn", "Closed itself"  # its cause is gone, or was never there

    FILES = {"still": "still.jpg", "clip": "clip.mp4", "frames": "frames.zip"}
    ANSWERS = (State.ACKNOWLEDGED, State.RESOLVED, State.WRONG)
    UNCLOSED = (State.OPEN, State.ACKNOWLEDGED)
    RINGING = models.Q(state=State.OPEN, is_alarm=True, muted="") & ~models.Q(
        kind__in=kinds.of(Severity.NOTICE)
    )

    kind = models.CharField(max_length=40)
    source = models.CharField(max_length=60, help_text="What raised it, such as `recording:7`.")
    subject = models.CharField(max_length=60, blank=True, help_text="Such as `zone:3`.")
    is_alarm = models.BooleanField(help_text="From a live source. If not, an item to review.")
    title = models.CharField(max_length=200)
    summary = models.TextField()
    breach = models.CharField(max_length=400, blank=True, help_text="Why no permit covers it.")
    person = models.CharField(max_length=100, blank=True, help_text="Only responders are told.")
    place = models.CharField(max_length=210)
    area = models.ForeignKey(Area, models.SET_NULL, null=True, related_name="+")
    start_ts = models.FloatField()
    end_ts = models.FloatField()
    link = models.CharField(max_length=500, blank=True, help_text="The page that shows it.")
    sound = models.CharField(max_length=500, blank=True, help_text="The sound of it.")
    has_still = models.BooleanField(default=False)
    has_frames = models.BooleanField(default=False, help_text="Kept for teaching, unless resolved.")
    clip_lead_s = models.FloatField(null=True, help_text="How long before it its clip starts.")
    raised_at = models.DateTimeField(auto_now_add=True)

    state = models.CharField(max_length=20, choices=State, default=State.OPEN)
    acknowledged_by = models.CharField(max_length=254, blank=True)
    acknowledged_at = models.DateTimeField(null=True)
    closed_by = models.CharField(max_length=254, blank=True)
    closed_at = models.DateTimeField(null=True)
    note = models.TextField(max_length=2000, blank=True)

    muted = models.CharField(max_length=200, blank=True, help_text="Why it was kept quiet.")
    round = models.PositiveIntegerField(default=0, help_text="How often it has alarmed again.")
    step = models.PositiveIntegerField(default=0, help_text="Steps of its chain that are done.")
    chain = models.JSONField(null=True, help_text="Fixed as each round begins.")
    called_ts = models.FloatField(null=True, help_text="When the last step was taken.")
    due_ts = models.FloatField(null=True, db_index=True, help_text="When the next is due.")

    class Meta:
        ordering = ["-pk"]
        indexes = [
            models.Index(fields=["project", "state"]),
            models.Index(fields=["project", "source"]),
            models.Index(fields=["project", "subject"]),
        ]

    @property
    def is_unclosed(self) -> bool:
        return self.state in self.UNCLOSED

    @property
    def severity(self) -> Severity:
        return kinds.KINDS[self.kind].severity

    @property
    def is_drill(self) -> bool:
        return self.kind == kinds.DRILL

    @property
    def is_calling(self) -> bool:
        """People are still to be told. A drill goes on to its end, whoever answers."""
        is_waiting = self.is_unclosed if self.is_drill else self.state == self.State.OPEN
        return self.is_alarm and is_waiting and not self.muted

    @property
    def next_round(self) -> int:
        """For when it alarms again. If no step was ever taken, that is still its first."""
        return self.round + (self.called_ts is not None)

    @property
    def is_ringing(self) -> bool:
        """As `RINGING` finds them."""
        is_loud = self.is_calling and self.severity != Severity.NOTICE
        return is_loud and self.state == self.State.OPEN

    @property
    def url(self) -> str:
        return self.project.url("alert", self.pk)

    @property
    def folder(self) -> Place:
        return self.project.folder / "alerts" / str(self.pk)

    def file(self, name: str) -> Place:
        return self.folder / self.FILES[name]

    @property
    def still(self) -> str:
        return self._url("still", self.has_still)

    @property
    def clip(self) -> str:
        return self._url("clip", self.clip_lead_s is not None)

    @property
    def frames(self) -> str:
        return self._url("frames", self.has_frames and self.state == self.State.WRONG)

    def _url(self, name: str, exists: bool) -> str:
        return self.project.url(f"api-alerts-{name}", self.pk) if exists else ""


class Entry(InProject):
    """A line of an alert's history."""

    alert = models.ForeignKey(Alert, models.CASCADE, related_name="history")
    at_ts = models.FloatField(default=time.time)
    what = models.CharField(max_length=400)
    by = models.CharField(max_length=254, blank=True, help_text="Empty for the portal.")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    note = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]
