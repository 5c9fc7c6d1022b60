from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from apps.projects.models import InProject

GRACE_S = 86400


def _days(name: str, about: str) -> models.PositiveIntegerField[int | None, int | None]:
    """Null is for ever."""
    bounds = [MinValueValidator(1), MaxValueValidator(36500)]
    return models.PositiveIntegerField(
        name, null=True, blank=True, validators=bounds, help_text=about
    )


class Rule(InProject):
    DAYS = ("sound_days", "recordings_days", "wearables_days", "alerts_days")

    sound_days = _days("sound", "Only the sound goes. Its bars and totals stay.")
    recordings_days = _days(
        "recordings", "Sound, video and scans, with all that was found in them."
    )
    wearables_days = _days("wearables", "Readings, with their activities and crews' totals.")
    alerts_days = _days("closed alerts", "With their pictures, clips and history.")
    changed_ts = models.FloatField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project"], name="one_retention_rule")]

    @property
    def starts_ts(self) -> float:
        """A day after it was changed, so that a slip can be undone."""
        return self.changed_ts + GRACE_S
