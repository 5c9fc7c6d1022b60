"""Where messages go, and what became of each."""

import time
import uuid
from contextlib import suppress
from typing import Any

from django.db import models

from apps.accounts import sealing
from apps.accounts.models import InOrganisation, Member, User
from apps.alerts.models.alert import Alert
from apps.alerts.transports import TRANSPORTS
from apps.alerts.transports.contract import Transport
from apps.projects.models import Area, InProject
from ml.errors import BadInputError

_SEALED = "channel's login"


class Contact(InOrganisation):
    """How a member is reached. Without one, by email alone."""

    member = models.OneToOneField(Member, models.CASCADE, related_name="+")
    phone = models.CharField(max_length=20, blank=True, help_text="E.164")
    by_email = models.BooleanField(default=True)


class Channel(InProject):
    """A transport with its settings: a Twilio account, a siren, a webhook."""

    name = models.CharField(max_length=100)
    transport = models.CharField(max_length=20)
    sealed = models.TextField(help_text="Its settings, encrypted.")
    address = models.CharField(max_length=300, help_text="Where it leads, with no secret.")
    severities = models.JSONField(default=list, help_text="Those that it is used for.")
    area = models.ForeignKey(Area, models.RESTRICT, null=True, related_name="+")
    is_on = models.BooleanField(default=True)
    sounding_until_ts = models.FloatField(null=True, help_text="Of a siren that may be sounding.")
    poll_error = models.CharField(max_length=400, blank=True)

    class Meta:
        ordering = ["name", "pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def way(self) -> Transport:
        return TRANSPORTS[self.transport]

    @property
    def settings(self) -> dict[str, Any]:
        return sealing.unseal(_SEALED, self.sealed)

    @settings.setter
    def settings(self, settings: dict[str, Any]) -> None:
        self.sealed = sealing.seal(_SEALED, settings)

    @property
    def readable_settings(self) -> dict[str, Any]:
        """None at all, if the portal's secret key has changed. Sending then says so."""
        with suppress(BadInputError):
            return self.settings
        return {}

    def takes(self, severity: str, area_id: int | None) -> bool:
        is_here = None in (self.area_id, area_id) or self.area_id == area_id
        return self.is_on and is_here and severity in self.severities


class Delivery(InProject):
    """One attempt to tell one recipient one thing. Rows that went in one message share a fate."""

    class State(models.TextChoices):
        QUEUED = "queued"
        ACCEPTED = "accepted"  # by a service that has yet to pass it on
        DELIVERED = "delivered"
        FAILED = "failed"
        UNKNOWN = "unknown"  # it was sent, and no answer came

    class Event(models.TextChoices):
        RAISED = "raised"
        ESCALATED = "escalated"
        REPEATED = "repeated"
        ACKNOWLEDGED = "acknowledged"
        RESOLVED = "resolved"
        WRONG = "wrong", "Marked wrong"
        WITHDRAWN = "withdrawn", "Closed itself"
        TEST = "test"
        OFF = "off", "Siren off"

    CALLS = (Event.RAISED, Event.ESCALATED, Event.REPEATED)  # those that ask for an answer
    SENT = (State.ACCEPTED, State.DELIVERED, State.UNKNOWN)

    alert = models.ForeignKey(Alert, models.CASCADE, null=True, related_name="deliveries")
    event = models.CharField(max_length=20, choices=Event)
    round = models.PositiveIntegerField(default=0)
    step = models.PositiveIntegerField(default=0)
    is_urgent = models.BooleanField(default=False, help_text="Never held back, nor capped.")

    transport = models.CharField(max_length=20)
    channel = models.ForeignKey(Channel, models.SET_NULL, null=True, related_name="+")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    recipient = models.CharField(max_length=254, help_text="A person's or a channel's name.")
    address = models.CharField(max_length=254, blank=True)

    key = models.UUIDField(default=uuid.uuid4, help_text="The same for each attempt.")
    attempt = models.PositiveIntegerField(default=1)
    state = models.CharField(max_length=20, choices=State, default=State.QUEUED)
    error = models.CharField(max_length=400, blank=True)
    is_last = models.BooleanField(default=True, help_text="No further attempt follows it.")
    is_capped = models.BooleanField(default=False)
    queued_ts = models.FloatField(default=time.time, help_text="Of the first attempt.")
    due_ts = models.FloatField(default=time.time)
    started_ts = models.FloatField(null=True)
    lease_until_ts = models.FloatField(null=True)

    reference = models.CharField(max_length=64, blank=True, help_text="The service's own.")
    sent_ts = models.FloatField(null=True, help_text="By the service's clock, if it gave that.")
    is_answered = models.BooleanField(default=False)

    class Meta:
        ordering = ["-pk"]
        indexes = [
            models.Index(fields=["state", "due_ts"]),
            models.Index(fields=["address", "started_ts"]),
            models.Index(fields=["channel", "started_ts"]),
            models.Index(fields=["channel", "address", "started_ts"]),
        ]

    @property
    def way(self) -> Transport:
        return TRANSPORTS[self.transport]

    @property
    def is_wanted(self) -> bool:
        """Nobody is woken for an alert that has been answered, but a feed still hears of it."""
        if not self.alert or self.event not in self.CALLS or self.way.is_feed:
            return True
        is_live = self.alert.is_ringing if self.way.is_siren else self.alert.is_calling
        return is_live and self.round == self.alert.round
