"""Devices, their tokens, and whether they can be heard."""

import time
from functools import partial
from typing import Any, Literal

from django.db import transaction

from apps.accounts.models import User
from apps.live.events import publish
from apps.projects import devices
from apps.projects.models import DeviceToken, Project
from apps.projects.services import audit
from apps.recordings.chunks import MAX_CHUNK_S
from apps.recordings.models import Sensor

State = Literal["listening", "no signal", "offline", "never heard"]
_QUIET_FOR_S = MAX_CHUNK_S + 15


def state(sensor: Sensor) -> State:
    """It is listening only if recent sound has been analysed, not merely received."""
    recently = time.time() - _QUIET_FOR_S
    if sensor.last_chunk_ts is None:
        return "never heard"
    if sensor.last_chunk_ts < recently:
        return "offline"
    return "listening" if (sensor.last_signal_ts or 0) > recently else "no signal"


@transaction.atomic
def create(project: Project, actor: User, **fields: Any) -> tuple[Sensor, str]:
    sensor = Sensor.objects.create(project=project, **fields)
    _record(sensor, actor, "added a device")
    return sensor, issue_token(sensor, actor)


@transaction.atomic
def update(sensor: Sensor, actor: User, **fields: Any) -> Sensor:
    Sensor.objects.filter(pk=sensor.pk).update(**fields)
    sensor.refresh_from_db()
    DeviceToken.objects.filter(sensor=sensor).update(name=sensor.name)
    _record(sensor, actor, "changed a device")
    return sensor


def issue_token(sensor: Sensor, actor: User) -> str:
    return devices.issue_token(sensor, partial(_record, sensor, actor))


def revoke_token(sensor: Sensor, actor: User) -> None:
    devices.revoke_token(sensor, partial(_record, sensor, actor))


@transaction.atomic
def delete(sensor: Sensor, actor: User) -> None:
    """Its recordings stay."""
    revoke_token(sensor, actor)
    _record(sensor, actor, "removed a device")
    sensor.delete()


def _record(sensor: Sensor, actor: User, action: str) -> None:
    audit(sensor.project, actor, action, sensor.name)
    publish(sensor.project, "sensor", id=sensor.pk)
