"""A siren sounds until its time is up, or until no alert that it sounded for is still ringing."""

import time

from django.db import transaction
from django_scopes import scopes_disabled

from apps.alerts import outbox
from apps.alerts.models import Channel, Delivery
from apps.projects.tenancy import inside

TEST_S = 3


def note_switching(delivery: Delivery) -> None:
    """Before it is turned on, so that it is turned off again whatever happens in between."""
    channel = delivery.channel
    if channel and delivery.way.is_siren and delivery.event != Delivery.Event.OFF:
        outbox.drop(
            list(outbox.unsent(outbox.same_place(delivery)).filter(event=Delivery.Event.OFF))
        )
        for_s = channel.readable_settings.get("sounds_for_s", 0) if delivery.alert_id else TEST_S
        until_ts = max(time.time() + for_s, channel.sounding_until_ts or 0)
        Channel.objects.filter(pk=channel.pk).update(sounding_until_ts=until_ts)


def is_overtaken(delivery: Delivery) -> bool:
    """An old "off" must not silence a new alarm."""
    is_off = delivery.event == Delivery.Event.OFF
    return is_off and bool(delivery.channel and delivery.channel.sounding_until_ts)


def silence_due(is_stopping: bool = False) -> None:
    with scopes_disabled():
        sounding = Channel.objects.filter(sounding_until_ts__isnull=False)
        channels = list(sounding.select_related("project__organisation"))
    for channel in channels:
        with inside(channel.project):
            if is_stopping or not _is_needed(channel):
                _silence(channel)


def _is_needed(channel: Channel) -> bool:
    if not channel.is_on or time.time() >= (channel.sounding_until_ts or 0):
        return False
    since_ts = time.time() - max(channel.readable_settings.get("sounds_for_s", 0), TEST_S)
    switched = Delivery.objects.filter(channel=channel, started_ts__gt=since_ts)
    return any(
        each.alert.is_ringing if each.alert else (each.started_ts or 0) > time.time() - TEST_S
        for each in switched.exclude(event=Delivery.Event.OFF).select_related("alert")
    )


@transaction.atomic
def _silence(channel: Channel) -> None:
    unchanged = Channel.objects.filter(pk=channel.pk, sounding_until_ts=channel.sounding_until_ts)
    if unchanged.update(sounding_until_ts=None):
        outbox.to_channel(channel, Delivery.Event.OFF)
