"""The home pages, the first start, and the way in for a phone."""

import hashlib
import ssl
from functools import partial
from pathlib import Path
from typing import Any

from allauth.account.adapter import get_adapter
from django import forms
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_safe

from apps.accounts import services as accounts
from apps.accounts.access import Right
from apps.activity.view import latest
from apps.alerts import banner, reach
from apps.alerts.models import Alert
from apps.cameras.models import Camera
from apps.inspections import register
from apps.jobs.models import Job
from apps.overview import around, attention, checklist, first_start, frame, work
from apps.plans import comparing
from apps.plans.models import Task
from apps.plans.observed import Observed
from apps.projects import tenancy
from apps.projects.forms import EmailForm, NewcomerForm
from apps.projects.gate import PortalRequest
from apps.recordings import sensors
from apps.recordings.views.sensors import SensorForm, show_token, wall
from apps.toolmaps.models import Scan
from apps.web import times
from apps.web.forms import posted, submit
from apps.zones import views as zones


class SetupForm(NewcomerForm, EmailForm):
    organisation = forms.CharField(label="Your company", max_length=100)
    field_order = ["organisation", "name", "email", "password"]


def home(request: PortalRequest) -> HttpResponse:
    project = frame.current_project(request, tenancy.projects_of(request.user))
    return redirect(project.url("overview") if project and not project.is_demo else "projects")


def projects(request: PortalRequest) -> HttpResponse:
    theirs = tenancy.projects_of(request.user)
    ranked, organisations = attention.of(theirs), []
    for member in accounts.memberships(request.user):
        its = [each for each in ranked if each.project.organisation == member.organisation]
        own = [each.project for each in its if not each.project.is_demo]
        is_new = member.is_owner and len(own) <= 1
        steps = checklist.steps(member.organisation, own[0] if own else None) if is_new else []
        organisations.append({"member": member, "sites": its, "steps": steps})
    return render(request, "overview/projects.html", {"organisations": organisations})


def overview(request: PortalRequest, **_: str) -> HttpResponse:
    project, today = request.project, timezone.localdate()
    observed = Observed(project, *times.day_bounds(day := today))
    areas = work.by_area(observed)
    if not any(each.is_known for each in areas):
        day = min(times.local(sum(latest()) / 2).date(), today)
        observed = Observed(project, *times.day_bounds(day), site=observed.site)
        areas = work.by_area(observed)
    progress, left_out = comparing.planned(observed)
    untied = comparing.untied(observed).count()
    is_guided = Right.MANAGE in request.rights and not project.is_demo
    unclosed = Alert.objects.filter(state__in=Alert.UNCLOSED)
    context = {
        "needs": attention.of([project])[0],
        "alerts": unclosed.order_by(banner.GRAVITY, "-pk")[:5],
        "reach": (usual := reach.now(project)),
        "others": reach.gaps(project, usual),
        "wall": wall(),
        "cameras": _cameras(),
        "wearers": attention.wearers(),
        "inspections": register.counts(register.current()),
        "has_scans": Scan.objects.filter(floor_m2__isnull=False).exclude(model="").exists(),
        "day": day,
        "is_today": day == today,
        "areas": areas,
        "longest_s": max((s for each in areas for _, s in each.activities), default=0),
        "has_plan": bool(progress) or Task.objects.exists(),
        "progress": sorted(progress, key=lambda each: not each.has_slipped),
        "slipped": sum(each.has_slipped for each in progress),
        "unjudged": sum("observed" in each.state for each in progress) + left_out + untied,
        "tasks": len(progress) + left_out + untied,
        "unplanned": list(comparing.unplanned(observed)),
        "steps": checklist.steps(request.organisation, project) if is_guided else [],
        "preparing": Job.objects.filter(state__in=Job.UNFINISHED, queue=Job.Queue.ANALYSIS).count()
        if project.is_demo
        else 0,
    }
    return render(request, "overview/overview.html", context)


def witnesses(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    alert = get_object_or_404(Alert, pk=pk)
    return render(request, "overview/around.html", {"alert": alert, "around": around.of(alert)})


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
