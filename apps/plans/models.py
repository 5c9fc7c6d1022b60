from django.db import models
from django.db.models import F, Q

from apps.projects.models import WHOLE_SITE, Area, InProject


class Task(InProject):
    name = models.CharField(max_length=200)
    area = models.ForeignKey(Area, models.RESTRICT, null=True, related_name="+")
    activities = models.JSONField(default=list, help_text="Any of these is its work.")
    start_ts = models.FloatField()
    end_ts = models.FloatField()
    key = models.CharField(max_length=64, blank=True, help_text="Finds it in the next import.")

    class Meta:
        ordering = ["start_ts", "pk"]
        indexes = [models.Index(fields=["project", "start_ts"])]
        constraints = [
            models.CheckConstraint(condition=Q(start_ts__lt=F("end_ts")), name="task_has_length")
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def place(self) -> str:
        return self.area.name if self.area else WHOLE_SITE
