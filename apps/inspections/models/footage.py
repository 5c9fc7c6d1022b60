from django.db import models

from apps.files.places import Place
from apps.projects.models import InProject
from apps.recordings.models import Recording
from ml.pose import stored
from ml.pose.skeletons import Poses


class Footage(InProject):  # type: ignore[django-manager-missing]
    """What inspections know of a recording. Its steps are the recording's spans."""

    class Kind(models.TextChoices):
        VIDEO = "video"
        PHOTO = "photo"
        TABLE = "table", "Keypoint table"
        STATEMENT = "statement", "Witness statement"

    recording = models.OneToOneField(Recording, models.CASCADE, primary_key=True, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind, blank=True, help_text="Empty until read.")
    sha256 = models.CharField(max_length=64, blank=True)
    people = models.PositiveIntegerField(null=True, help_text="The most seen at once.")
    blind = models.JSONField(default=list, help_text="[why, start_s, end_s] of what is unseen.")
    model = models.CharField(max_length=200, blank=True, help_text="The one that looked at it.")
    taught = models.JSONField(default=list, help_text="The steps that this model knows.")
    seen_s = models.FloatField(default=0, help_text="How far the model has looked.")
    watched_by = models.CharField(
        max_length=254, blank=True, help_text="Who says that its every step is marked."
    )
    watched_for = models.JSONField(default=list, help_text="The steps that they looked for.")
    note = models.TextField(blank=True, help_text="A witness's own words.")

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.recording.name

    @property
    def is_moving(self) -> bool:
        return self.kind in (self.Kind.VIDEO, self.Kind.TABLE)

    @property
    def is_ready(self) -> bool:
        """To be marked."""
        return bool(self.kind) and self.recording.start_ts is not None

    @property
    def skeletons(self) -> Place:
        return self.recording.folder / "skeletons.npy"

    def poses(self, until_s: float, from_s: float = 0) -> Poses:
        with self.skeletons.local() as path:
            return stored.load(path, until_s, from_s)

    @property
    def photo(self) -> Place:
        """Upright, smaller, and with none of the original's tags."""
        return self.recording.folder / "photo.jpeg"

    @property
    def converted(self) -> Place:
        """Made only of a video that browsers could not play."""
        return self.recording.folder / "converted.mp4"

    @property
    def video(self) -> Place:
        return self.converted if self.converted.exists() else self.recording.original
