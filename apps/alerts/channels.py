"""Adding, changing, testing and removing the ways that alerts go out."""

import time
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db import transaction

from apps.accounts import addresses
from apps.accounts.models import User
from apps.alerts import outbox, people
from apps.alerts.kinds import Severity
from apps.alerts.models import Channel, Delivery
from apps.alerts.people import Person
from apps.alerts.transports.contract import SecretField, Settings, Transport
from apps.projects.models import Project
from apps.projects.services import audit
from ml.errors import BadInputError

MAX_CHANNELS = 30
_TESTS_AN_HOUR = 60
_WHERE = ("host", "port", "security", "on_url", "off_url", "user")


def usual_severities(way: Transport) -> list[str]:
    return [Severity.DANGER] if way.is_siren else Severity.values


def plain_settings(channel: Channel) -> Settings:
    """Those that can be shown again."""
    fields = channel.way.form.base_fields
    usual = {name: field.initial for name, field in fields.items() if field.initial is not None}
    its = usual | channel.readable_settings
    return {name: its[name] for name in its if not isinstance(fields[name], SecretField)}


def save(channel: Channel, actor: User, settings: Settings | None = None, **fields: Any) -> Channel:
    if not channel.pk:
        _refuse_in_demo(channel.project)
    if settings is not None or not channel.pk:
        checked = _checked(channel, settings or {})
        if channel.sounding_until_ts and checked != channel.readable_settings:
            raise ValidationError("It is sounding. Acknowledge the alert first.")
        channel.settings, channel.address = checked, channel.way.address(checked)
    if not channel.pk:
        channel.severities = usual_severities(channel.way)
    for name, value in fields.items():
        setattr(channel, name, value)
    with transaction.atomic():
        _check_room(channel)
        action = "changed a channel" if channel.pk else "added a channel"
        channel.save(update_fields=[*fields, "sealed", "address"] if channel.pk else None)
        state = ", ".join(channel.severities) if channel.is_on else "off"
        audit(channel.project, actor, action, f"{channel}, {channel.address}: {state}")
    return channel


@transaction.atomic
def delete(channel: Channel, actor: User) -> None:
    offs = Delivery.objects.filter(channel=channel, event=Delivery.Event.OFF, attempt__lte=5)
    if channel.sounding_until_ts or offs.filter(state=Delivery.State.QUEUED).exists():
        raise ValidationError("It may be sounding. Acknowledge the alert, and wait a minute.")
    Delivery.objects.filter(channel=channel, state=Delivery.State.QUEUED).delete()
    audit(channel.project, actor, "removed a channel", f"{channel}, {channel.address}")
    channel.delete()


@transaction.atomic
def test(channel: Channel, actor: User) -> list[Delivery]:
    """SMS and email go to whoever asks for the test."""
    if not channel.is_on:
        raise ValidationError("Turn it on first.")
    if channel.way.reaches != "person":
        _allow_test(channel.project, actor, channel.name)
        return [outbox.to_channel(channel, Delivery.Event.TEST)]
    me = next(person for person in people.of_project() if person.user == actor)
    return _test(channel.project, actor, me, me.ways([channel], False))


@transaction.atomic
def test_person(project: Project, actor: User, person: Person) -> list[Delivery]:
    channels = list(Channel.objects.filter(is_on=True))
    return _test(project, actor, person, person.ways(channels, people.uses_portal_mail()))


def _test(project: Project, actor: User, person: Person, ways: list[people.Way]) -> list[Delivery]:
    if not ways:
        raise ValidationError(
            f"There is no way to send it to {person.user}. See “Who would hear it?” under Alerts."
        )
    _allow_test(project, actor, person.user.email)
    return [outbox.to_person(project, person.user, way, Delivery.Event.TEST, None) for way in ways]


def _allow_test(project: Project, actor: User, to: str) -> None:
    _refuse_in_demo(project)
    lately = Delivery.objects.filter(event=Delivery.Event.TEST, queued_ts__gt=time.time() - 3600)
    if lately.count() >= _TESTS_AN_HOUR:
        raise ValidationError(f"A project can send {_TESTS_AN_HOUR} tests an hour. Try later.")
    audit(project, actor, "sent a test", to)


def _checked(channel: Channel, given: Settings) -> Settings:
    """What is not given stays, and so does a secret left empty. A password never moves house."""
    fields, before = channel.way.form.base_fields, channel.readable_settings
    if strange := [name for name in given if name not in fields]:
        raise ValidationError(f"It has no setting {strange[0]}. It has {', '.join(fields)}.")
    if odd := [name for name, value in given.items() if not isinstance(value, str | int)]:
        raise ValidationError(f"Give {odd[0]} as text or a whole number.")
    given = {n: v for n, v in given.items() if v or not isinstance(fields[n], SecretField)}
    form: forms.Form = channel.way.form(plain_settings(channel) | before | given)
    if not form.is_valid():
        raise ValidationError(form.errors.as_data())
    settings = form.cleaned_data
    if not settings.get("user") and "password" in settings:
        settings["password"] = ""
    has_moved = any(settings.get(name) != before.get(name) for name in _WHERE)
    if has_moved and settings.get("password") and "password" not in given:
        raise ValidationError({"password": "Enter it again, since it is now for somewhere else."})
    try:
        for host in channel.way.hosts(settings):
            addresses.allowed(channel.project.organisation, host)
    except BadInputError as error:
        raise ValidationError(str(error)) from None
    return settings


def _check_room(channel: Channel) -> None:
    others = Channel.objects.exclude(pk=channel.pk)
    if others.count() >= MAX_CHANNELS:
        raise ValidationError(f"A project can have at most {MAX_CHANNELS} channels.")
    if channel.way.reaches == "person" and others.filter(transport=channel.transport).exists():
        raise ValidationError(f"There is already a channel for {channel.way.label}. Change that.")


def _refuse_in_demo(project: Project) -> None:
    if project.is_demo:
        raise ValidationError("The demo sends nothing outside. Try it in a project of your own.")
