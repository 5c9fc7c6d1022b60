from pathlib import Path

from django.db import models

from apps.projects.models import InProject


class Alert(InProject):
    """It holds its own evidence, so it can be read whatever becomes of its source."""

    class State(models.TextChoices):
        OPEN = "open"
        ACKNOWLEDGED = "acknowledged"
        RESOLVED = "resolved"
        WRONG = "wrong", "Marked wrong"
        WITHDRAWN = "withdrawn"  # by the portal: its cause turned out not to be there

    FILES = {"still": "still.jpg", "clip": "clip.mp4", "frames": "frames.zip"}
    ANSWERS = (State.ACKNOWLEDGED, State.RESOLVED, State.WRONG)
    UNCLOSED = (State.OPEN, State.ACKNOWLEDGED)

    kind = models.CharField(max_length=40)
    source = models.CharField(max_length=60, help_text="What raised it, such as `recording:7`.")
    subject = models.CharField(max_length=60, blank=True, help_text="Such as `zone:3`.")
    is_alarm = models.BooleanField(help_text="From a live source. If not, an item to review.")
    title = models.CharField(max_length=200)
    summary = models.TextField()
    place = models.CharField(max_length=100)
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
    def is_ringing(self) -> bool:
        return self.is_alarm and self.state == self.State.OPEN

    @property
    def folder(self) -> Path:
        return self.project.folder / "alerts" / str(self.pk)

    def file(self, name: str) -> Path:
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
