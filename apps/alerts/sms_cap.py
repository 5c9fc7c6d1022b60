"""The most texts that a project sends in one of its days."""

import math
import time

from apps.alerts import kinds, services
from apps.alerts.models import Alert, Channel, Delivery
from apps.alerts.transports import SMS
from apps.alerts.transports.contract import TransportError
from apps.projects.models import WHOLE_SITE
from apps.web import times


def sent_today(channel: Channel) -> int:
    sent = Delivery.objects.filter(channel=channel, started_ts__gte=_today()[0])
    return sent.exclude(reference="").values("reference").distinct().count()


def refusal(deliveries: list[Delivery]) -> TransportError | None:
    """Of one message. The first that is held back in a day raises a notice."""
    channel = deliveries[0].channel
    if not channel or channel.transport != SMS or any(each.is_urgent for each in deliveries):
        return None
    if sent_today(channel) < (cap := channel.readable_settings.get("daily_cap", math.inf)):
        return None
    if not Alert.objects.filter(kind=kinds.SMS_CAP, start_ts__gte=_today()[0]).exists():
        services.raise_alert(
            channel.project,
            kind=kinds.SMS_CAP,
            source=f"channel:{channel.pk}",
            is_alarm=True,
            title=f"Today's {cap} texts are used up: until midnight, only urgent ones are sent",
            summary="Dangers and unwatched zones are still texted. A manager can raise the cap.",
            place=WHOLE_SITE,
            start_ts=time.time(),
            end_ts=time.time(),
            link=channel.project.url("channels"),
        )
    return TransportError(f"Not sent: today's {cap} texts are used up.", is_permanent=True)


def _today() -> tuple[float, float]:
    return times.day_bounds(times.local(time.time()).date())
