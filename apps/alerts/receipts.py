"""What Twilio says afterwards: whether each text arrived, and who has replied."""

import re
import time
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import Q
from django_scopes import scope, scopes_disabled

from apps.accounts.access import Right
from apps.alerts import attempts, kinds, services
from apps.alerts.models import Alert, Channel, Delivery
from apps.alerts.transports import SMS, contract, sms
from apps.alerts.transports.contract import TransportError
from apps.live.events import publish
from apps.projects import tenancy
from apps.projects.models import Project
from ml.errors import BadInputError

_ANSWERABLE_S = 24 * 3600
_NUMBERS = re.compile(r"\W*((ok|ack|yes)\W*)?\d[\d\W]*", re.I)  # unlike "there in 5 min"
# Twilio's own keywords, and what a phone says by itself while its owner cannot look.
_NO_ANSWER = re.compile(
    r"^\W*(stop|stopall|unsubscribe|cancel|end|quit|optout|revoke|start|unstop|help|info)\W*$"
    r"|auto(matic|mated)?[ -]?(reply|response)|do not disturb|focus turned on|i.m driving",
    re.I,
)


@dataclass(frozen=True)
class News:
    sent: list[sms.Text] = field(default_factory=list)
    received: list[sms.Text] = field(default_factory=list)
    error: str = ""


@scopes_disabled()
def awaited() -> list[Channel]:
    now = time.time()
    is_unsure = Q(state=Delivery.State.ACCEPTED, started_ts__gt=now - 2 * sms.VALID_FOR_S)
    is_asked = Q(alert__state__in=Alert.UNCLOSED, is_answered=False, event__in=Delivery.CALLS)
    is_asked &= Q(alert__state=Alert.State.OPEN) | Q(alert__kind=kinds.DRILL)
    channels = Channel.objects.filter(transport=SMS).select_related("project__organisation")
    recent = Delivery.objects.filter(state__in=Delivery.SENT, started_ts__gt=now - _ANSWERABLE_S)
    return [c for c in channels if recent.filter(is_unsure | is_asked, channel=c).exists()]


def fetch(channel: Channel) -> News:
    """It touches no database, so any thread can run it."""
    try:
        its = channel.settings
        return contract.attempt(
            channel.project.organisation,
            lambda: News(sms.latest(its, "From"), sms.latest(its, "To")),
        )
    except (BadInputError, TransportError) as error:
        return News(error=str(error)[:400])


def apply(channel: Channel, news: News) -> None:
    with tenancy.inside(channel.project):
        if news.error != channel.poll_error:
            Channel.objects.filter(pk=channel.pk).update(poll_error=news.error)
        ended = {t.sid: t for t in news.sent if t.status in ("delivered", "undelivered", "failed")}
        unsure = Delivery.objects.filter(channel=channel, state=Delivery.State.ACCEPTED)
        for row in unsure.filter(reference__in=ended):
            _settle(row, ended[row.reference])
        for reply in reversed(news.received):
            if reply.created_ts > time.time() - _ANSWERABLE_S and not _NO_ANSWER.search(reply.body):
                for row in _answered_by(reply, channel):
                    _acknowledge(row, reply)


@transaction.atomic
def _settle(row: Delivery, text: sms.Text) -> None:
    if text.status == "delivered":
        Delivery.objects.filter(pk=row.pk).update(state=Delivery.State.DELIVERED)
    else:
        attempts.fail(row, TransportError(f"It did not arrive. {text.error}", is_permanent=True))
    publish(row.project, "delivery", alert=row.alert_id)


def _answered_by(reply: sms.Text, channel: Channel) -> list[Delivery]:
    """The alerts whose numbers are all that it says, or else those in the last text before it.

    That text may have been another project's, from the same Twilio number.
    """
    with scope(project=list(Project.objects.all())):
        earlier = Delivery.objects.filter(
            address=reply.sender,
            started_ts__gt=time.time() - _ANSWERABLE_S,
            channel__address=channel.address,
            state__in=Delivery.SENT,
            sent_ts__lt=reply.created_ts,
        )
        rows = list(earlier.order_by("-started_ts"))
    numbers = re.findall(r"\d+", reply.body) if _NUMBERS.fullmatch(reply.body) else []
    named = [row for row in rows if str(row.alert_id) in numbers and row.event in Delivery.CALLS]
    last = [row for row in rows if row.started_ts == rows[0].started_ts]
    return [
        row
        for row in (named if numbers else last)
        if row.channel_id == channel.pk and row.event in Delivery.CALLS and not row.is_answered
    ]


@transaction.atomic
def _acknowledge(row: Delivery, reply: sms.Text) -> None:
    Delivery.objects.filter(pk=row.pk).update(is_answered=True)
    alert, user = row.alert, row.user
    standing = tenancy.standing(user, *row.project.path) if user and user.is_active else None
    if not (alert and user and standing and Right.RESPOND in standing.rights):
        return
    if row.round != alert.round:
        return
    if alert.state == Alert.State.OPEN or (alert.is_drill and alert.is_unclosed):
        services.respond(alert, user, Alert.State.ACKNOWLEDGED, reply.body[:2000], "by SMS")
    else:
        services.log(alert, "Replied by SMS", user, reply.body[:2000])
