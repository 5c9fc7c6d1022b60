from django.db import models

from apps.projects.models import InProject


class Event(InProject):
    """Something changed. Numbered from 1 in each project, in commit order, with no gaps."""

    number = models.BigIntegerField()
    kind = models.CharField(max_length=30)
    data = models.JSONField(default=dict)
    at = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_number")]
