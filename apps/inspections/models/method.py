from functools import cached_property

from django.db import models

from apps.projects.models import WHOLE_SITE, Area, InProject
from ml.steps import methods


class Method(InProject):  # type: ignore[django-manager-missing]
    """A method statement. Its steps are in its versions."""

    name = models.CharField(max_length=100)

    class Meta:
        ordering = ["name", "pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def latest(self) -> Version:
        return self.versions.latest("number")


class Version(InProject):
    """It never changes."""

    method = models.ForeignKey(Method, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    steps = models.JSONField()
    note = models.CharField(max_length=200, blank=True, help_text="What changed.")
    written_by = models.CharField(max_length=254)
    written_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["method", "number"], name="one_version")]

    def __str__(self) -> str:
        return f"{self.method}, version {self.number}"

    @cached_property
    def plain(self) -> methods.Method:
        return tuple(methods.Step(**step) for step in self.steps)

    @property
    def activities(self) -> list[str]:
        """What can be marked: required steps first, since they name what they share."""
        ranked = sorted(self.plain, key=lambda step: step.is_optional)
        return list(dict.fromkeys(step.activity for step in ranked))


class Element(InProject):  # type: ignore[django-manager-missing]
    """Something that is built by a method, such as a wall."""

    name = models.CharField(max_length=100)
    area = models.ForeignKey(Area, models.RESTRICT, null=True, blank=True, related_name="+")
    method = models.ForeignKey(Method, models.RESTRICT, related_name="+")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def place(self) -> str:
        return self.area.name if self.area else WHOLE_SITE
