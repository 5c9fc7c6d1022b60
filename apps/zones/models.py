from django.db import models

from apps.cameras.models import Camera
from apps.permits.models import Permit
from apps.projects.models import InProject
from ml.excavation import zones


class Zone(InProject):
    """Ground on which nobody may dig."""

    class Sensitivity(models.TextChoices):
        LOW = "low", "Only when sure"
        NORMAL = "normal", "Balanced"
        HIGH = "high", "At the first sign"

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="zones")
    name = models.CharField(max_length=100)
    outline = models.JSONField(help_text="Corners, as [x, y] in fractions of the picture.")
    sensitivity = models.CharField(max_length=10, choices=Sensitivity, default=Sensitivity.NORMAL)
    permits = models.ManyToManyField(Permit, related_name="zones")

    class Meta:
        ordering = ["name", "pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def points(self) -> str:
        """As SVG and the command line write them."""
        return " ".join(f"{x},{y}" for x, y in self.outline)

    @property
    def plain(self) -> zones.Zone:
        return zones.Zone(self.pk, tuple(map(tuple, self.outline)), self.sensitivity, self.name)


def subject(key: int) -> str:
    """A zone's name in an alert."""
    return f"zone:{key}"
