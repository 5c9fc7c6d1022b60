"""A camera's page, and the page on which a zone is drawn."""

from functools import partial
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import Right, only, writes_need
from apps.alerts.models import Alert
from apps.cameras import snapshots
from apps.cameras.models import SENSE, Camera
from apps.permits.models import Permit, in_force
from apps.projects.gate import PortalRequest
from apps.recordings import senses
from apps.recordings.models import Recording
from apps.recordings.views.recordings import UploadForm, pending
from apps.web.forms import act, posted, submit
from apps.zones import blind_spots, services
from apps.zones.models import Zone, subject
from ml import cards

_MEANINGS = {
    Zone.Sensitivity.LOW: "waits a little longer. For a zone with much harmless work beside it.",
    Zone.Sensitivity.NORMAL: "within seconds of the bucket biting. Right for most zones.",
    Zone.Sensitivity.HIGH: "soonest, and misses least. Expect some wrong alarms.",
}


class ZoneForm(forms.Form):
    name = forms.CharField(max_length=100)
    sensitivity = forms.ChoiceField(
        label="Raise the alarm",
        choices=[(level, f"{level.label}: {meaning}") for level, meaning in _MEANINGS.items()],
        initial=Zone.Sensitivity.NORMAL,
        widget=forms.RadioSelect,
    )
    outline = forms.CharField(max_length=2000, required=False, widget=forms.HiddenInput)


def tile(camera: Camera) -> dict[str, Any]:
    """What the wall shows of a camera."""
    zones = list(camera.zones.all())
    alarms = Alert.objects.filter(Alert.RINGING, subject__in=[subject(zone.pk) for zone in zones])
    return {
        "camera": camera,
        "zones": zones,
        "alarm": alarms.first(),
        "has_picture": snapshots.exists(camera),
    }


def camera(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found = get_object_or_404(Camera, pk=pk)
    videos = Recording.objects.filter(sensor=found, is_live=False)
    context = {
        "tile": (its := tile(found)),
        "alerts": _alerts(found.subject, *(subject(zone.pk) for zone in its["zones"])),
        "permits": Permit.objects.filter(in_force(), zones__in=its["zones"]).distinct(),
        "videos": videos.select_related("job")[:10],
        "upload_form": UploadForm(auto_id="upload-%s", with_area=False),
        **pending(videos),
    }
    return render(request, "zones/camera.html", its | context)


@only(Right.GUARD)
def new(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found = get_object_or_404(Camera, pk=pk)
    form = ZoneForm(posted(request), initial={"name": f"Zone {found.zones.count() + 1}"})
    if submit(form, partial(services.create, request.user, found)):
        return redirect(request.project.url("camera", pk))
    return _page(request, found, form, None)


@writes_need(Right.GUARD)
def zone(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found = get_object_or_404(Zone, pk=pk)
    initial = {"name": found.name, "sensitivity": found.sensitivity, "outline": found.points}
    form = ZoneForm(posted(request), initial=initial)
    if submit(form, partial(services.update, Zone.objects.get(pk=pk), request.user)):
        return redirect(request.project.url("camera", found.camera_id))
    return _page(request, found.camera, form, found)


@only(Right.GUARD)
@require_POST
def delete(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found = get_object_or_404(Zone, pk=pk)
    back = request.project.url("camera", found.camera_id)
    return act(request, partial(services.delete, found, request.user), "Zone removed.", back)


def model(request: PortalRequest, **_: str) -> HttpResponse:
    card = cards.starter(SENSE).card
    context = {"card": card, "blind_spots": blind_spots.of(card)}
    return render(request, "zones/model.html", context)


def _page(
    request: PortalRequest, camera: Camera, form: ZoneForm, zone: Zone | None
) -> HttpResponse:
    card, its = senses.model_in_use(SENSE).card, tile(camera)
    if zone and Right.GUARD in request.rights:
        its["zones"] = [other for other in its["zones"] if other != zone]
    context = {
        "tile": its,
        "form": form,
        "zone": zone,
        "card": card,
        "watched_for": blind_spots.watched_for(card),
        "blind_spots": blind_spots.of(card),
        "alerts": _alerts(subject(zone.pk)) if zone else [],
    }
    return render(request, "zones/zone.html", its | context)


def _alerts(*subjects: str) -> list[Alert]:
    return list(Alert.objects.filter(subject__in=subjects)[:5])
