"""The home pages, the first start, and the way in for a phone."""

import hashlib
import ssl
import time
from functools import partial
from pathlib import Path
from typing import Any

from allauth.account.adapter import get_adapter
from django import forms
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from apps.accounts import services as accounts
from apps.activity import totals
from apps.activity.view import View, latest
from apps.alerts import reach
from apps.alerts.models import Alert
from apps.cameras.models import Camera
from apps.inspections import register
from apps.jobs.models import Job
from apps.overview import first_start, frame
from apps.projects import tenancy
from apps.projects.forms import EmailForm, NewcomerForm
from apps.projects.gate import PortalRequest
from apps.recordings import sensors
from apps.recordings.views.sensors import SensorForm, show_token, wall
from apps.toolmaps import hazards
from apps.web.forms import posted, submit
from apps.zones import views as zones


class SetupForm(NewcomerForm, EmailForm):
    organisation = forms.CharField(label="Your company", max_length=100)
    field_order = ["organisation", "name", "email", "password"]


def home(request: PortalRequest) -> HttpResponse:
    project = frame.current_project(request, tenancy.projects_of(request.user))
    return redirect(project.url("overview") if project and not project.is_demo else "projects")


def projects(request: PortalRequest) -> HttpResponse:
    return render(
        request, "overview/projects.html", {"members": accounts.memberships(request.user)}
    )


def overview(request: PortalRequest, **_: str) -> HttpResponse:
    now, (start_ts, end_ts) = time.time(), latest()
    today, last = (totals.by_day(View(ts, ts + 0.001))[0] for ts in (now, (start_ts + end_ts) / 2))
    day = today if today.is_known or not last.is_known else last
    context = {
        "alerts": Alert.objects.filter(state__in=Alert.UNCLOSED)[:5],
        "reach": (usual := reach.now(request.project)),
        "others": reach.gaps(request.project, usual),
        "wall": wall(),
        "cameras": _cameras(),
        "inspections": register.counts(register.current()),
        "hazards": hazards.uncleared().count(),
        "day": day,
        "is_today": day.day == today.day,
        "activities": sorted(day.activities.items(), key=lambda pair: -pair[1]),
    }
    return render(request, "overview/overview.html", context)


def live(request: PortalRequest, **_: str) -> HttpResponse:
    form = SensorForm(posted(request))
    if made := submit(form, partial(sensors.create, request.project, request.user)):
        return show_token(request, *made)
    failed = Job.objects.filter(queue=Job.Queue.LIVE, state=Job.State.FAILED)[:5]
    context = {"form": form, "wall": wall(), "cameras": _cameras(), "failed": failed}
    return render(request, "overview/live.html", context)


def _cameras() -> list[dict[str, Any]]:
    cameras = Camera.objects.select_related("area", "project").prefetch_related("zones")
    return [zones.tile(camera) for camera in cameras.order_by("name", "pk")]


@login_not_required
def setup(request: HttpRequest, secret: str) -> HttpResponse:
    if (with_demo := first_start.offers_demo(secret)) is None:
        return render(request, "projects/link_spent.html", status=404)
    form = SetupForm(posted(request))
    if user := submit(form, partial(first_start.create_owner, with_demo=with_demo)):
        get_adapter().login(request, user)
        return redirect("projects")
    return render(request, "overview/setup.html", {"form": form})


@login_not_required
@require_safe
def connect(request: HttpRequest) -> HttpResponse:
    """Open to all: a phone must trust the portal before a password is typed into it."""
    context = {"address": settings.PUBLIC_URL, "link": settings.PUBLIC_URL + reverse("connect")}
    if settings.OWN_AUTHORITY:
        context["fingerprint"] = hashlib.sha256(_authority()).digest().hex(" ").upper()
    return render(request, "overview/connect.html", context)


@login_not_required
@require_safe
def authority(request: HttpRequest) -> HttpResponse:
    if not settings.OWN_AUTHORITY:
        raise Http404
    return HttpResponse(_authority(), content_type="application/x-x509-ca-cert")


def _authority() -> bytes:
    return ssl.PEM_cert_to_DER_cert(Path(settings.OWN_AUTHORITY).read_text())
