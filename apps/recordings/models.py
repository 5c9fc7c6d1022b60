"""Sensors, uploads, recordings, and what is known about their time.

Fields named `*_ts` hold Unix seconds on the server's clock.
"""

import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, ClassVar, Self
from urllib.parse import urlencode

from django.db import models
from django.db.models import F, Q
from django_scopes import ScopedManager

from apps.files.places import Place
from apps.jobs.models import Job
from apps.projects.models import WHOLE_SITE, Area, DeviceToken, InProject
from apps.web.times import iso
from ml import cards
from ml.media.limits import MAX_DURATION_S

SOUND, MOTION, STEPS, TOOLS = "sound", "motion", "steps", "tools"
JITTER_S = 0.25  # chunks whose timestamps lie this close have no gap between them


_is_personal = ContextVar("is_personal", default=False)


@contextmanager
def personal() -> Iterator[None]:
    """Outside this, no query finds a wearable's upload, recording or span."""
    before = _is_personal.set(True)
    try:
        yield
    finally:
        _is_personal.reset(before)


def _discreet(hidden: Callable[[], Q]) -> Any:
    class Discreet(models.Manager):
        def get_queryset(self) -> Any:
            rows = super().get_queryset()
            return rows if _is_personal.get() else rows.exclude(hidden())

    return ScopedManager(Discreet, project="project")


def of_recordings(**which: Any) -> Q:
    """With no join, so that spans can be counted from their index alone."""
    return Q(recording__in=Recording._base_manager.filter(**which).values("pk"))


def overlapping(start_ts: float, end_ts: float) -> Q:
    """Nothing outlasts a recording, so the index on `start_ts` can be bounded on both sides."""
    earliest = start_ts - MAX_DURATION_S - 1
    return Q(start_ts__gt=earliest, start_ts__lt=end_ts, end_ts__gt=start_ts)


def intervals_by(rows: models.QuerySet[Any], *fields: str) -> dict[Any, list[tuple[float, float]]]:
    """Their starts and ends, by one field or a tuple of several. Any other key has none."""
    found = defaultdict(list)
    for *key, start_ts, end_ts in rows.values_list(*fields, "start_ts", "end_ts"):
        found[tuple(key) if key[1:] else key[0]].append((start_ts, end_ts))
    return found


class Sensor(InProject):
    """A microphone, recorder or camera. With no token, only a logged-in manager can send as it."""

    name = models.CharField(max_length=100)
    sense = models.CharField(max_length=20, default=SOUND)
    area = models.ForeignKey(Area, models.RESTRICT, null=True, blank=True, related_name="+")
    token = models.OneToOneField(DeviceToken, models.SET_NULL, null=True, related_name="sensor")
    last_chunk_ts = models.FloatField(null=True)
    last_signal_ts = models.FloatField(null=True)

    class Meta:
        ordering = ["name", "pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def place(self) -> str:
        return f"{self.name}, {self.area}" if self.area else self.name


class Stored(InProject):
    """A file, or a stream, with a folder of its own."""

    name = models.CharField(max_length=255)
    sense = models.CharField(max_length=20, default=SOUND)
    key = models.UUIDField(default=uuid.uuid4, unique=True)
    size = models.BigIntegerField(default=0)
    area = models.ForeignKey(Area, models.RESTRICT, null=True, blank=True, related_name="+")
    sensor = models.ForeignKey(Sensor, models.SET_NULL, null=True, related_name="+")
    start_ts = models.FloatField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    objects: ClassVar[models.Manager[Self]] = _discreet(lambda: Q(sense=MOTION))

    class Meta:
        abstract = True

    @property
    def title(self) -> str:
        """For jobs and the audit trail. A wearable's file is often named for its wearer."""
        return "a wearable's recording" if self.sense == MOTION else self.name

    @property
    def folder(self) -> Place:
        return self.project.folder / str(self.key)

    @property
    def original(self) -> Place:
        return self.folder / "original"

    @property
    def place(self) -> str:
        return self.area.name if self.area else WHOLE_SITE


class Recording(Stored):
    class Origin(models.TextChoices):
        GIVEN = "given", "as given"
        TAGS = "tags", "from the file's own tags"
        NAME = "name", "from the file's name"
        DEVICE = "device", "from the device's clock"
        PORTAL = "portal", "from the portal's clock"

    is_live = models.BooleanField(default=False)
    is_practice = models.BooleanField(default=False, help_text="A trainee's: off the chart.")
    duration_s = models.FloatField(default=0)
    start_origin = models.CharField(max_length=10, choices=Origin, blank=True)
    suggested_start_ts = models.FloatField(null=True)
    clock_offset_s = models.FloatField(default=0, help_text="Server's clock minus the device's.")
    revision = models.UUIDField(default=uuid.uuid4, help_text="New at each change to its spans.")
    is_emptied = models.BooleanField(default=False, help_text="Its sound is gone, by retention.")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["-pk"]
        indexes = [
            models.Index(fields=["project", "start_ts"]),
            models.Index(fields=["sense"]),
            models.Index(fields=["id"], condition=Q(is_practice=True), name="practices"),
        ]

    def note_new_spans(self) -> None:
        """In the transaction that changes them, or charts will go on showing the old."""
        self.revision = uuid.uuid4()
        Recording._base_manager.filter(pk=self.pk).update(revision=self.revision)

    @property
    def extent(self) -> tuple[float, float]:
        assert self.start_ts is not None
        return self.start_ts, self.start_ts + self.duration_s

    @property
    def needs_start(self) -> bool:
        return self.start_ts is None and self.job is not None and self.job.state == Job.State.DONE

    @property
    def source(self) -> str:
        """Its name in an alert."""
        return f"recording:{self.pk}"

    @property
    def is_sound(self) -> bool:
        return self.sense == SOUND

    @property
    def is_steps(self) -> bool:
        return self.sense == STEPS

    @property
    def is_scan(self) -> bool:
        return self.sense == TOOLS

    def sound_url(self, start_ts: float, end_ts: float) -> str:
        has_sound = self.is_sound and not self.is_emptied
        return self._stretch_url("sound", start_ts, end_ts) if has_sound else ""

    def picture_url(self, start_ts: float, end_ts: float) -> str:
        has_stills = not (self.is_sound or self.is_steps or self.is_scan)
        return self._stretch_url("picture", start_ts, end_ts) if has_stills else ""

    def _stretch_url(self, name: str, start_ts: float, end_ts: float) -> str:
        query = urlencode({"start": iso(start_ts), "end": iso(end_ts)})
        return f"{self.project.url(f'api-recordings-{name}', self.pk)}?{query}"

    def chart_url(self, start_ts: float, end_ts: float, **more: Any) -> str:
        margin_s = max(2, (end_ts - start_ts) / 20)
        return self.project.chart_url(start_ts - margin_s, end_ts + margin_s, **more)


class Upload(Stored):
    """A file on its way in. With its last byte, its folder becomes a recording's."""

    received = models.BigIntegerField(default=0)
    recording = models.OneToOneField(Recording, models.CASCADE, null=True, related_name="+")

    class Meta:
        ordering = ["-pk"]


class Timed(InProject):
    """A stretch of a recording."""

    recording = models.ForeignKey(Recording, models.CASCADE, related_name="+")
    start_ts = models.FloatField()
    end_ts = models.FloatField()

    class Meta:
        abstract = True
        ordering = ["start_ts", "pk"]
        indexes = [
            models.Index(fields=["project", "start_ts"]),
            models.Index(fields=["recording", "end_ts"]),
        ]
        constraints: ClassVar[list[models.BaseConstraint]] = [
            models.CheckConstraint(
                condition=Q(end_ts__gt=F("start_ts")), name="%(class)s_has_length"
            )
        ]

    @property
    def duration_s(self) -> float:
        return self.end_ts - self.start_ts


class Piece(Timed):
    """A FLAC file of the sound as it was analysed. Any browser can play a run of them."""

    number = models.BigIntegerField(help_text="For a live chunk: its start on the device, in ms.")
    is_kept = models.BooleanField(default=True, help_text="If not, it goes once it is analysed.")

    class Meta(Timed.Meta):
        constraints = [
            *Timed.Meta.constraints,
            models.UniqueConstraint(fields=["number", "recording"], name="one_piece"),
        ]


class Coverage(Timed):
    """Time that was heard or watched, and analysed. All other time is unknown, never quiet."""


class ModelVersion(models.Model):
    """A model that has made findings. Its card is kept, since its folder may be replaced."""

    version = models.CharField(max_length=200, unique=True)
    card = models.JSONField()

    def __str__(self) -> str:
        return self.version


def _new_place() -> str:
    return f"models/{uuid.uuid4()}"


class SiteModel(InProject):
    """A model that was trained here, imported or copied. Its files never change."""

    sense = models.CharField(max_length=20)
    version = models.CharField(max_length=200)
    place = models.CharField(
        max_length=60, default=_new_place, help_text="In the project's folder."
    )
    origin = models.CharField(max_length=120)
    made_by = models.CharField(max_length=254)
    made_at = models.DateTimeField(auto_now_add=True)
    is_shared = models.BooleanField(default=False, help_text="With its organisation's projects.")

    class Meta:
        ordering = ["-pk"]

    @property
    def folder(self) -> Place:
        return self.project.folder / self.place

    @property
    def model(self) -> cards.Model:
        return _loaded(self.folder, self.sense)


_copies = ExitStack()  # of models from a bucket, which last as long as this process


@cache
def _loaded(folder: Place, sense: str) -> cards.Model:
    return cards.load(_copies.enter_context(folder.local()), sense)


class Promotion(InProject):
    """The newest of a sense names the model in use. Deleting that one is a rollback."""

    model = models.ForeignKey(SiteModel, models.CASCADE, related_name="+")

    class Meta:
        ordering = ["-pk"]


class Span(Timed):
    """An activity. `found_*` is what the model said; the other fields are what stands now."""

    class Decision(models.TextChoices):
        NONE = "none", "Not checked"
        CONFIRMED = "confirmed"
        CORRECTED = "corrected"
        ADDED = "added"
        REJECTED = "rejected"

    label = models.CharField(max_length=100)

    found_label = models.CharField(max_length=100, blank=True)
    found_start_ts = models.FloatField(null=True)
    found_end_ts = models.FloatField(null=True)
    score = models.FloatField(null=True)
    model = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+")
    analysis = models.UUIDField(null=True, help_text="The pass over the recording that found it.")

    decision = models.CharField(max_length=10, choices=Decision, default=Decision.NONE)
    decided_by = models.CharField(max_length=254, blank=True)
    decided_at = models.DateTimeField(null=True)

    objects: ClassVar[models.Manager[Self]] = _discreet(lambda: of_recordings(sense=MOTION))

    class Meta(Timed.Meta):
        indexes = [
            # It holds all that a list is filtered by.
            models.Index(
                fields=["project", "start_ts", "id", "end_ts", "recording", "label", "decision"],
                name="listed",
            ),
            models.Index(fields=["recording", "end_ts"]),
            models.Index(fields=["project"], condition=Q(decided_at__isnull=False), name="decided"),
        ]

    @property
    def sound_url(self) -> str:
        return self.recording.sound_url(self.start_ts, self.end_ts)

    @property
    def picture_url(self) -> str:
        return self.recording.picture_url(self.start_ts, self.end_ts)
