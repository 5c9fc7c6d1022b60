"""Adding a camera, and its settings."""

from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import Right, only
from apps.cameras import links, services
from apps.cameras.models import Camera
from apps.projects.gate import PortalRequest
from apps.recordings.views.sensors import SensorForm
from apps.web.forms import act, posted, submit


class AddressInput(forms.TextInput):
    def format_value(self, value: Any) -> str | None:
        return links.without_secrets(value or "") or None


_PLAIN = {"autocomplete": "off", "autocapitalize": "none", "spellcheck": "false"}


class CameraForm(SensorForm):
    address = forms.CharField(
        max_length=1000,
        widget=AddressInput(_PLAIN | {"placeholder": links.EXAMPLE, "inputmode": "url"}),
        help_text="RTSP, or MJPEG over HTTP. Its smaller stream, at 720p or less, is best.",
    )
    user = forms.CharField(
        label="User name", max_length=100, required=False, widget=forms.TextInput(_PLAIN)
    )
    password = forms.CharField(
        max_length=100,
        required=False,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="It is stored encrypted, and never shown again.",
    )


@only(Right.MANAGE)
def new(request: PortalRequest, **_: str) -> HttpResponse:
    is_live = "uploads" not in request.GET
    form = (CameraForm if is_live else SensorForm)(posted(request))
    if camera := submit(form, partial(services.create, request.project, request.user)):
        if is_live:
            messages.success(request, "The camera answers. Now draw where nobody may dig.")
        return redirect(request.project.url("camera", camera.pk))
    return render(request, "cameras/new.html", {"form": form, "is_live": is_live})


@only(Right.MANAGE)
def settings(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    camera = get_object_or_404(Camera, pk=pk)
    form = CameraForm(posted(request), initial={"name": camera.name, "area": camera.area_id})
    form.fields["address"].required = False
    form.fields["address"].help_text = (
        f"Leave it empty to keep the stream on {camera.address}. A new address needs its login too."
        if camera.address
        else "Give one to watch this view live as well."
    )
    if submit(form, partial(services.update, camera, request.user)):
        return redirect(request.project.url("camera", pk))
    return render(request, "cameras/settings.html", {"camera": camera, "form": form})


@require_POST
def pause(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    camera, is_paused = get_object_or_404(Camera, pk=pk), request.POST.get("value") == "yes"
    change = partial(services.update, camera, request.user, is_paused=is_paused)
    return act(request, change, "Paused. Its zones are unwatched." if is_paused else "Resumed.")


@only(Right.GUARD)
@require_POST
def confirm(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    confirm_view = partial(services.confirm_view, get_object_or_404(Camera, pk=pk), request.user)
    return act(request, confirm_view, "The zones are confirmed on this picture.")


@require_POST
def delete(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    remove = partial(services.delete, get_object_or_404(Camera, pk=pk), request.user)
    return act(
        request, remove, "Removed. Its alerts and spans are kept.", request.project.url("live")
    )
