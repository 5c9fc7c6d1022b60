"""Wearers, what their devices recorded, and its totals."""

from django.db import models

from apps.accounts.models import User
from apps.projects.models import WHOLE_SITE, Area, DeviceToken, InProject
from apps.recordings.models import Recording, Upload
from ml.media.sensors.vocabulary import POSITIONS

POSITION_CHOICES = [(each, each.capitalize()) for each in POSITIONS]
SLOT_S = 900  # every time zone's midnight lies on one


class Wearer(InProject):
    """Known by a pseudonym. The name is for those who enrol them, and for a fall's responders."""

    pseudonym = models.CharField(max_length=20)
    name = models.CharField(max_length=100)
    crew = models.CharField(max_length=100)
    area = models.ForeignKey(Area, models.SET_NULL, null=True, blank=True, related_name="+")
    position = models.CharField(max_length=10, choices=POSITION_CHOICES, default="wrist")
    devices = models.JSONField(default=dict, help_text="Corrections, by the layout of a file.")

    token = models.OneToOneField(DeviceToken, models.SET_NULL, null=True, related_name="wearer")
    clock_offset_s = models.FloatField(default=0, help_text="Server's clock minus the device's.")
    last_batch_ts = models.FloatField(null=True)
    heard_ts = models.FloatField(null=True, help_text="When readings last came that were fresh.")
    is_missed = models.BooleanField(default=False, help_text="Its silence has been dealt with.")
    unwatched = models.CharField(max_length=200, blank=True, help_text="Why no fall would show.")

    class Meta:
        ordering = ["crew", "pseudonym"]
        constraints = [models.UniqueConstraint(fields=["project", "pseudonym"], name="one_wearer")]

    def __str__(self) -> str:
        return self.pseudonym

    @property
    def place(self) -> str:
        return self.area.name if self.area else WHOLE_SITE

    @property
    def source(self) -> str:
        """Its name in an alert."""
        return f"wearer:{self.pk}"


class Wearing(InProject):
    """Whose a recording is: a file, or a day of their stream."""

    wearer = models.ForeignKey(Wearer, models.CASCADE, related_name="+")
    crew = models.CharField(max_length=100, help_text="Theirs at the time.")
    recording = models.OneToOneField(Recording, models.CASCADE, null=True, related_name="+")
    problem = models.TextField(blank=True, help_text="Why it has no activities.")
    unwatched = models.CharField(max_length=200, blank=True, help_text="Why no fall would show.")

    upload = models.OneToOneField(Upload, models.CASCADE, null=True, related_name="+")
    uploader = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    preview = models.JSONField(null=True, help_text="What the reader understood.")
    corrections = models.JSONField(null=True, help_text="Null until a person has looked.")
    is_confirmed = models.BooleanField(default=False)

    # Of a stream: the first and last moments that have come since each kind of analysis.
    new_to_falls = models.JSONField(null=True)
    new_to_work = models.JSONField(null=True)
    worked_ts = models.FloatField(default=0)

    class Meta:
        ordering = ["-pk"]

    @property
    def state(self) -> str:
        assert self.recording
        if (job := self.recording.job) and job.state != job.State.DONE:
            return "working" if job.is_unfinished else "stopped"
        if self.problem:
            return "unsuited"
        return "analysed" if self.is_confirmed and self.recording.start_ts else "to check"


class Slot(InProject):
    """One person's quarter of an hour. Time that two recordings cover counts once."""

    wearer = models.ForeignKey(Wearer, models.CASCADE, related_name="+")
    crew = models.CharField(max_length=100)
    start_ts = models.BigIntegerField()
    seconds = models.JSONField(help_text="By activity.")

    class Meta:
        indexes = [models.Index(fields=["project", "start_ts"])]
        constraints = [models.UniqueConstraint(fields=["wearer", "start_ts"], name="one_slot")]


def _straining() -> list[str]:
    return ["hoist", "lift", "overhead"]


class Strain(InProject):
    """What the site counts as straining work, and how much of it a person may do in a day."""

    activities = models.JSONField(default=_straining)
    limit_min = models.PositiveIntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project"], name="one_strain")]
