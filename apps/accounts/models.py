"""People, organisations, personal tokens and the audit trail."""

from datetime import timedelta
from typing import ClassVar, Self

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone
from django_scopes import ScopedManager

from apps.accounts import secrets


class User(AbstractBaseUser):
    email = models.EmailField(unique=True)
    name = models.CharField("your name", max_length=100, blank=True)
    is_active = models.BooleanField(default=True)
    is_operator = models.BooleanField(default=False, help_text="May invite organisations.")

    objects: ClassVar[BaseUserManager[Self]] = BaseUserManager()
    USERNAME_FIELD = EMAIL_FIELD = "email"

    def __str__(self) -> str:
        return self.name or self.email

    @property
    def signature(self) -> str:
        """For the audit trail and reports, where two people may share a name."""
        return f"{self.name} ({self.email})" if self.name else self.email


def _limit(name: str, about: str) -> models.PositiveIntegerField[int | None, int | None]:
    """Null is no limit."""
    bounds = [MinValueValidator(1), MaxValueValidator(10**9)]
    return models.PositiveIntegerField(
        name, null=True, blank=True, validators=bounds, help_text=about
    )


class Organisation(models.Model):
    name = models.CharField(max_length=100)
    slug = models.SlugField(unique=True)
    networks = models.JSONField(default=list, help_text="Closed ones that the operator has opened.")
    storage_gb = _limit("storage, in GB", "Recordings, uploads and examples, as they were sent.")
    jobs_waiting = _limit("jobs waiting", "Past this, uploads and training are refused.")
    jobs_at_once = _limit("jobs at once", "On each queue but the live one.")
    requests_a_minute = _limit("requests a minute", "Devices and alerts are not counted.")

    class Meta:
        ordering = ["name", "pk"]

    def __str__(self) -> str:
        return self.name


class InOrganisation(models.Model):
    """A row that can be queried only inside its organisation's scope."""

    organisation = models.ForeignKey(Organisation, models.CASCADE, related_name="+")

    objects: ClassVar[models.Manager[Self]] = ScopedManager(organisation="organisation")

    class Meta:
        abstract = True


class Member(InOrganisation):
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    is_owner = models.BooleanField(default=False)

    class Meta:
        ordering = ["user__email"]
        constraints = [models.UniqueConstraint(fields=["organisation", "user"], name="one_member")]


class Token(models.Model):
    """A bearer secret. Only its hash is kept, and revoking it deletes the row."""

    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True

    def issue(self) -> str:
        """Save with a new secret, which is returned this once."""
        secret, self.digest = secrets.new()
        self.save()
        return secret

    def note_use(self) -> None:
        now = timezone.now()
        if not self.last_used_at or now - self.last_used_at > timedelta(minutes=1):
            type(self)._base_manager.filter(pk=self.pk).update(last_used_at=now)


class PersonalToken(Token):
    """Lets a script act as a person."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField("what it is for", max_length=100)

    class Meta:
        ordering = ["-pk"]


class AuditEntry(InOrganisation):
    at = models.DateTimeField(auto_now_add=True)
    actor = models.CharField(max_length=400)
    action = models.CharField(max_length=50)
    detail = models.TextField(blank=True)
    # Not a foreign key: the trail outlives a deleted project.
    project_id = models.BigIntegerField(null=True, db_index=True)
    project_name = models.CharField(max_length=100, blank=True)

    class Meta:
        ordering = ["-pk"]
