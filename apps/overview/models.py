from django.db import models

from apps.accounts.models import Member
from apps.projects.models import InProject


class Note(InProject):
    """A manager's line in a day's report."""

    day = models.DateField()
    text = models.TextField(max_length=4000)
    by = models.CharField(max_length=254)
    written_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(fields=["project", "day"])]


class Subscription(InProject):
    """Somebody has asked for each day's report by email."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    day = models.DateField(help_text="Of the next report that they are owed.")
    due_ts = models.FloatField(db_index=True)
    error = models.CharField(max_length=400, blank=True, help_text="Of the last attempt.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "member"], name="one_subscription")
        ]
