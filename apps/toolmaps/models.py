import uuid

import numpy as np
from django.db import models

from apps.accounts.models import User
from apps.files.places import Place
from apps.projects.models import InProject
from apps.recordings.models import Recording, Span
from ml.tools.classes import PERSON

Point = list[float]


class Scan(InProject):  # type: ignore[django-manager-missing]
    """What was made of a recording. In its plan axes, the floor is z = 0 and z is up."""

    class Kind(models.TextChoices):
        SCAN = "scan"
        FRAME = "frame", "One frame with depth"
        PHOTOS = "photos"
        CLOUD = "cloud", "Bare cloud"

    class Up(models.TextChoices):
        Y = "y", "y"
        Z = "z", "z"
        MINUS_Y = "-y", "-y"

    recording = models.OneToOneField(Recording, models.CASCADE, primary_key=True, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind, blank=True, help_text="Empty until read.")
    model = models.CharField(max_length=200, blank=True, help_text="The one that searched it.")
    sought = models.JSONField(default=list, help_text="The tools that this model knows.")
    frames = models.PositiveIntegerField(default=0, help_text="The pictures that were searched.")
    notes = models.JSONField(default=list)
    up = models.CharField(max_length=2, choices=Up, blank=True, help_text="Of a bare cloud.")

    analysis = models.UUIDField(null=True, help_text="Names the folder of its map, if it has one.")
    to_plan = models.JSONField(null=True, help_text="4 x 4, from the scan's axes to the plan's.")
    extent = models.JSONField(null=True, help_text="The plan picture's x1, y1, x2 and y2.")
    floor_m2 = models.FloatField(null=True, help_text="That was seen. Null if none was found.")
    points = models.PositiveBigIntegerField(default=0)
    colours = models.JSONField(default=list, help_text="[colour, count] of the runs in `cloud/`.")

    class Meta:
        ordering = ["-recording__start_ts", "-pk"]

    def __str__(self) -> str:
        return self.recording.name.removesuffix(".tar")  # which the page makes of loose files

    @property
    def url(self) -> str:
        return self.project.url("scan", self.pk)

    @property
    def folder(self) -> Place:
        return self.recording.folder / f"map-{self.analysis}"

    def file(self, name: str) -> Place:
        return self.folder / name

    def in_plan(self, position: Point) -> Point:
        return (np.array(self.to_plan) @ [*position, 1])[:3].round(4).tolist()

    def from_plan(self, points: np.ndarray) -> np.ndarray:
        matrix = np.array(self.to_plan)
        return (points - matrix[:3, 3]) @ matrix[:3, :3]


class Walkway(InProject):  # type: ignore[django-manager-missing]
    scan = models.ForeignKey(Scan, models.CASCADE, related_name="walkways")
    name = models.CharField(max_length=100)
    outline = models.JSONField(help_text="Its corners, as [x, y] on the plan, in metres.")
    scanned = models.FloatField(default=0, help_text="The share of its floor that was seen.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name


class Pin(InProject):
    """A tool, or a person. `found_*` is what the model said; the other fields stand now."""

    scan = models.ForeignKey(Scan, models.CASCADE, related_name="pins")
    number = models.PositiveIntegerField()
    label = models.CharField(max_length=100)
    position_m = models.JSONField(null=True, help_text="In the scan's axes. Null with no depth.")

    found_label = models.CharField(max_length=100, blank=True)
    found_position_m = models.JSONField(null=True)
    score = models.FloatField(null=True)
    uncertainty_m = models.FloatField(null=True)
    length_m = models.FloatField(default=0)
    sightings = models.PositiveIntegerField(default=0)
    frame = models.CharField(max_length=600, blank=True, help_text="That of its best photo.")
    box = models.JSONField(null=True, help_text="In that photo's pixels, upright.")
    key = models.UUIDField(default=uuid.uuid4, help_text="Names its pictures.")

    decision = models.CharField(max_length=10, choices=Span.Decision, default=Span.Decision.NONE)
    decided_by = models.CharField(max_length=254, blank=True)
    decided_at = models.DateTimeField(null=True)

    # Set by `hazards.review`: it lies on the floor, in or near this one.
    walkway = models.ForeignKey(Walkway, models.SET_NULL, null=True, related_name="pins")
    is_told = models.BooleanField(default=False, help_text="The inbox has named it.")
    assignee = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    cleared_by = models.CharField(max_length=254, blank=True)
    cleared_at = models.DateTimeField(null=True)
    note = models.CharField(max_length=200, blank=True, help_text="On how it was cleared.")

    class Meta:
        ordering = ["scan_id", "number"]
        constraints = [models.UniqueConstraint(fields=["scan", "number"], name="one_pin_number")]

    def __str__(self) -> str:
        return f"{self.number}. {self.label.replace('_', ' ').capitalize()}"

    @property
    def plan_m(self) -> Point | None:
        return self.scan.in_plan(self.position_m) if self.position_m and self.scan.to_plan else None

    @property
    def is_person(self) -> bool:
        return self.label == PERSON

    @property
    def is_rejected(self) -> bool:
        return self.decision == Span.Decision.REJECTED

    @property
    def is_hazard(self) -> bool:
        return self.walkway_id is not None and self.cleared_at is None

    @property
    def is_touched(self) -> bool:
        """By a person, so that a new analysis must leave it."""
        return bool(self.decided_at or self.assignee_id or self.cleared_at)

    def picture(self, name: str) -> Place:
        return self.scan.recording.folder / "pins" / f"{self.key}-{name}.jpeg"
