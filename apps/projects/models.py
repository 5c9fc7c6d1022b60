"""Projects, their areas, and who and what may enter them."""

from datetime import datetime, timedelta
from functools import cache
from typing import ClassVar, Self
from urllib.parse import urlencode
from zoneinfo import ZoneInfo, available_timezones

from django.db import models
from django.urls import reverse
from django.utils import timezone
from django_scopes import ScopedManager

from apps.accounts.models import InOrganisation, Member, Organisation, Token, User
from apps.files.places import PROJECTS, Place
from apps.projects import hours
from ml.spans import Interval

INVITATION_DAYS = 7
WHOLE_SITE = "Whole site"  # the place of what is in no area


@cache
def zone_choices() -> list[tuple[str, str]]:
    return [
        (name, name.replace("_", " ")) for name in sorted(available_timezones() - {"localtime"})
    ]


class Project(InOrganisation):
    name = models.CharField(max_length=100)
    slug = models.SlugField()
    time_zone = models.CharField(max_length=64, choices=zone_choices)
    working_hours = models.JSONField(default=hours.usual, blank=True, validators=[hours.validate])
    hot_work_needs_permit = models.BooleanField(
        "Hot work needs a permit",
        default=True,
        help_text="Grinding or welding that is heard without one raises an alert.",
    )
    is_demo = models.BooleanField(default=False)
    last_event = models.BigIntegerField(default=0)

    class Meta:
        ordering = ["is_demo", "name", "pk"]
        constraints = [models.UniqueConstraint(fields=["organisation", "slug"], name="one_slug")]

    def __str__(self) -> str:
        return self.name

    @property
    def path(self) -> tuple[str, str]:
        return self.organisation.slug, self.slug

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def folder(self) -> Place:
        return PROJECTS / str(self.pk)

    def url(self, name: str, *args: object) -> str:
        return reverse(name, args=[*self.path, *args])

    def chart_url(
        self, start_ts: float, end_ts: float, area: int | None = None, **more: object
    ) -> str:
        view = {"start": f"{start_ts:.1f}", "end": f"{end_ts:.1f}"} | (
            {"area": area} if area else {}
        )
        return f"{self.url('activity')}?{urlencode(view | more)}"

    def out_of_hours(self, start_ts: float, end_ts: float) -> list[Interval]:
        return hours.outside(self.working_hours, self.zone, start_ts, end_ts)

    def is_closed(self, at_ts: float) -> bool:
        return any(start <= at_ts for start, _ in self.out_of_hours(at_ts, at_ts + 1))


class InProject(models.Model):
    """A row that can be queried only inside its project's scope."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")

    objects: ClassVar[models.Manager[Self]] = ScopedManager(project="project")

    class Meta:
        abstract = True


class Area(InProject):
    name = models.CharField(max_length=100)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_area")]

    def __str__(self) -> str:
        return self.name


def may_meet(area: int | None, other: int | None) -> bool:
    """What is in no area may be in any."""
    return not (area and other) or area == other


class Assignment(InProject):
    """A member's roles in one project."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    roles = models.JSONField(default=list)

    class Meta:
        ordering = ["member__user__email"]
        constraints = [models.UniqueConstraint(fields=["project", "member"], name="one_assignment")]


class DeviceToken(InProject, Token):
    """Lets one device send to one project. It can read nothing."""

    name = models.CharField(max_length=100)
    is_worn = models.BooleanField(default=False, help_text="It sends a wearer's readings alone.")

    def __str__(self) -> str:
        return f"Device {self.name}"


def _expiry() -> datetime:
    return timezone.now() + timedelta(days=INVITATION_DAYS)


class Invitation(models.Model):
    """A one-time link into a project or, with no project, to owning an organisation."""

    organisation = models.ForeignKey(Organisation, models.CASCADE, related_name="+")
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    email = models.EmailField()
    roles = models.JSONField(default=list)
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField(default=_expiry)
    # It dies with its sender's membership, so that nobody can leave a way back in behind them.
    sender = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")

    objects: ClassVar[models.Manager[Self]] = ScopedManager(organisation="organisation")

    class Meta:
        ordering = ["-pk"]

    @property
    def has_expired(self) -> bool:
        return self.expires_at < timezone.now()


def people() -> models.QuerySet[User]:
    """Everybody in the project whose scope is open."""
    inside = models.Q(is_owner=True) | models.Q(pk__in=Assignment.objects.values("member"))
    members = Member.objects.filter(inside, user__is_active=True)
    return User.objects.filter(pk__in=members.values("user")).order_by("email")
