"""Queues messages, in the transaction of the change that they tell of."""

import time
from typing import Any

from django.db.models import Max, QuerySet

from apps.accounts.models import User
from apps.alerts import kinds, people
from apps.alerts.kinds import Severity
from apps.alerts.models import Alert, Channel, Delivery
from apps.alerts.people import Way
from apps.live.events import publish
from apps.projects.models import Project

BURST_S = 300  # what is not urgent waits this long after the last message, and goes as one
_FLAPPING_S = 3600  # a camera that fails again within this is no longer news


def to_person(project: Project, user: User, way: Way, event: str, alert: Alert | None) -> Delivery:
    return _queue(project, event, alert, user=user, recipient=str(user), **vars(way))


def to_channel(channel: Channel, event: str, alert: Alert | None = None) -> Delivery:
    fields = {"channel": channel, "transport": channel.transport, "recipient": channel.name}
    return _queue(channel.project, event, alert, **fields)


def follow_up(alert: Alert) -> None:
    """Feeds hear how it went, and whoever was told of a fault hears that it is over."""
    drop_unwanted(alert.deliveries.all())
    calls = alert.deliveries.filter(event__in=Delivery.CALLS)
    channels = list(Channel.objects.filter(is_on=True, pk__in=calls.values("channel")))
    for channel in channels:
        if channel.way.is_feed:
            to_channel(channel, alert.state, alert)
    if alert.severity != Severity.FAULT or alert.state != Alert.State.WITHDRAWN:
        return
    has_mail = people.uses_portal_mail()
    told = set(calls.filter(state__in=Delivery.SENT).values_list("user", "transport"))
    for person in people.of_project():
        for way in person.ways(channels, has_mail):
            if (person.user.pk, way.transport) in told:
                to_person(alert.project, person.user, way, alert.state, alert)


def unsent(deliveries: QuerySet[Delivery]) -> QuerySet[Delivery]:
    return deliveries.filter(state=Delivery.State.QUEUED, started_ts=None)


def drop_unwanted(deliveries: QuerySet[Delivery]) -> None:
    drop([each for each in unsent(deliveries).select_related("alert") if not each.is_wanted])


def drop(deliveries: list[Delivery]) -> None:
    """They were never tried, so the attempts before them are now the last."""
    for each in deliveries:
        Delivery.objects.filter(alert=each.alert_id, key=each.key, attempt=each.attempt - 1).update(
            is_last=True
        )
        each.delete()


def same_place(delivery: Delivery) -> QuerySet[Delivery]:
    """Every message to its recipient, by its channel."""
    return Delivery.objects.filter(
        transport=delivery.transport, channel=delivery.channel_id, address=delivery.address
    )


def _queue(project: Project, event: str, alert: Alert | None, **fields: Any) -> Delivery:
    delivery = Delivery(project=project, event=event, alert=alert, is_urgent=not alert, **fields)
    if alert:
        delivery.round, delivery.step = alert.round, alert.step
        delivery.is_urgent = event in Delivery.CALLS and _is_urgent(alert, delivery)
        may_wait = event in Delivery.CALLS or not delivery.way.is_feed
        may_wait &= alert.severity != Severity.NOTICE  # it may be about the next few minutes
        if delivery.way.groups and may_wait and not delivery.is_urgent:
            delivery.due_ts = max(delivery.due_ts, _last_sent_ts(delivery) + BURST_S)
    delivery.save()
    publish(project, "delivery", alert=delivery.alert_id)
    return delivery


def _is_urgent(alert: Alert, delivery: Delivery) -> bool:
    if alert.kind != kinds.UNWATCHED:
        return alert.severity == Severity.DANGER or alert.kind == kinds.SMS_CAP
    lately = same_place(delivery).filter(started_ts__gt=time.time() - _FLAPPING_S)
    alike = lately.filter(alert__kind=alert.kind, alert__subject=alert.subject)
    return not alike.filter(event__in=Delivery.CALLS, state__in=Delivery.SENT).exists()


def _last_sent_ts(delivery: Delivery) -> float:
    lately = same_place(delivery).filter(started_ts__gt=time.time() - BURST_S, alert__isnull=False)
    return lately.aggregate(last=Max("started_ts"))["last"] or 0
