"""A microphone's state and page, and the page that turns a phone into a microphone."""

from collections.abc import Iterable
from functools import partial
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from apps.accounts.access import Right, only
from apps.projects.forms import AreaField
from apps.projects.gate import PortalRequest
from apps.recordings import sensors
from apps.recordings.models import SOUND, Sensor, Span, overlapping
from apps.web.forms import act, posted, submit

_LAST_S = 10


class SensorForm(forms.Form):
    name = forms.CharField(max_length=100)
    area = AreaField()


def wall() -> list[dict[str, Any]]:
    """Each device, its state, and what was in the last sound that came from it."""
    return [
        {"sensor": sensor, "state": sensors.state(sensor), "labels": _last_heard(sensor)}
        for sensor in Sensor.objects.filter(sense=SOUND).select_related("area")
    ]


def _last_heard(sensor: Sensor) -> Iterable[str]:
    until_ts = sensor.last_signal_ts or 0
    recent = Span.objects.filter(
        overlapping(until_ts - _LAST_S, until_ts), recording__sensor=sensor
    )
    standing = recent.exclude(decision=Span.Decision.REJECTED)
    return standing.order_by("label").values_list("label", flat=True).distinct()


@only(Right.MANAGE)
def sensor(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found = get_object_or_404(Sensor, pk=pk, sense=SOUND)
    form = SensorForm(posted(request), initial={"name": found.name, "area": found.area_id})
    if submit(form, partial(sensors.update, found, request.user)):
        return redirect(request.project.url("live"))
    context = {"sensor": found, "form": form, "listen_here": _microphone_path(found)}
    return render(request, "recordings/sensor.html", context)


@require_POST
def new_token(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found = get_object_or_404(Sensor, pk=pk, sense=SOUND)
    return show_token(request, found, sensors.issue_token(found, request.user))


@require_POST
def revoke_token(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    revoke = partial(
        sensors.revoke_token, get_object_or_404(Sensor, pk=pk, sense=SOUND), request.user
    )
    return act(request, revoke, "The token no longer works.", request.project.url("sensor", pk))


@require_POST
def delete(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    remove = partial(sensors.delete, get_object_or_404(Sensor, pk=pk, sense=SOUND), request.user)
    return act(request, remove, "Removed. Its recordings are kept.", request.project.url("live"))


@login_not_required
@require_safe
def microphone(request: HttpRequest) -> HttpResponse:
    """An empty shell. The device and its token are in the link's fragment, which is never sent."""
    return render(request, "recordings/microphone.html")


def _microphone_path(sensor: Sensor, **token: str) -> str:
    to = sensor.project.url("api-chunks", sensor.pk)
    return f"{reverse('microphone')}#{urlencode({'to': to, 'name': sensor.name, **token})}"


def show_token(request: PortalRequest, sensor: Sensor, secret: str) -> HttpResponse:
    path = _microphone_path(sensor, token=secret)
    context = {
        "sensor": sensor,
        "secret": secret,
        "listen_here": path,
        "phone_link": settings.PUBLIC_URL + path,
        "endpoint": settings.PUBLIC_URL + request.project.url("api-chunks", sensor.pk),
    }
    return render(request, "recordings/token.html", context)
