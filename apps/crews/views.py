"""The pages for crews, wearers and their files."""

from collections import Counter
from functools import partial
from typing import Any

from django.conf import settings
from django.db.models import Max
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from rest_framework.exceptions import ValidationError

from apps.accounts.access import Access, Right, only
from apps.crews import alerting, forms, privacy, services, totals
from apps.crews.api import days_asked
from apps.crews.models import Wearer
from apps.crews.serializers import MOST_DAYS
from apps.projects.gate import PortalRequest
from apps.recordings import senses
from apps.recordings.models import MOTION
from apps.web.forms import act, edit, paginate, posted, submit
from ml import cards


def crews(request: PortalRequest, **_: str) -> HttpResponse:
    context = _days(request)
    states = Counter(map(alerting.state, Wearer.objects.all()))
    context |= {
        "days": totals.by_day(**context["asked"]),
        "has_wearers": bool(states),
        "watched": states["watched"],
        "unwatched": states["falls not watched"],
    }
    return render(request, "crews/crews.html", context)


def _days(request: PortalRequest, last_ts: float | None = None) -> dict[str, Any]:
    context = {
        "strain": totals.strain(),
        "card": senses.model_in_use(MOTION).card,
        "caution": alerting.CAUTION,
    }
    try:
        return context | {"asked": days_asked(request.GET, last_ts)}
    except ValidationError:
        problem = f"Give a first and a last day, at most {MOST_DAYS} days apart."
        return context | {"asked": days_asked({}, last_ts), "problem": problem}


@only(Right.MANAGE)
def strain(request: PortalRequest, **_: str) -> HttpResponse:
    form = forms.StrainForm(posted(request), initial=vars(totals.strain()))
    save = partial(services.set_strain, request.project, request.user)
    return edit(request, form, save, "Limit on straining work", request.project.url("crews"))


@Access(Right.WEARERS, Right.MANAGE)
def wearers(request: PortalRequest, **_: str) -> HttpResponse:
    form = forms.WearerForm(posted(request))
    if submit(form, partial(services.enrol, request.project, request.user)):
        return redirect(request.path)
    everybody = Wearer.objects.select_related("area")
    context = {
        "form": form,
        "crews": sorted({each.crew for each in everybody}),
        "wearers": [(each, alerting.state(each)) for each in everybody],
        "page": paginate(request, privacy.open_to(request).filter(recording__is_live=False), 10),
        "upload_form": forms.WearableUploadForm() if Right.MANAGE in request.rights else None,
        "caution": alerting.CAUTION,
    }
    return render(request, "crews/wearers.html", context)


@Access(Right.WEARERS, Right.MANAGE)
def wearer(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found = get_object_or_404(Wearer, pk=pk)
    form = forms.WearerForm(posted(request), initial=vars(found) | {"area": found.area_id})
    if submit(form, partial(services.update, found, request.user)):
        return redirect(request.project.url("wearers"))
    context = {
        "wearer": found,
        "state": alerting.state(found),
        "form": form,
        "crews": sorted(set(Wearer.objects.values_list("crew", flat=True))),
        "has_activity": privacy.open_to(request).filter(wearer=found).exists(),
    }
    return render(request, "crews/wearer.html", context)


@only(Right.WEARERS)
def activity(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found = get_object_or_404(Wearer, pk=pk)
    spans = privacy.spans_of(request, found)
    context = _days(request, spans.aggregate(ts=Max("start_ts"))["ts"])
    context |= {
        "wearer": found,
        "days": totals.of_one(spans, **context["asked"]),
        "page": paginate(request, privacy.open_to(request).filter(wearer=found), 10),
    }
    return render(request, "crews/activity.html", context)


@require_POST
def new_token(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found = get_object_or_404(Wearer, pk=pk)
    secret = services.issue_token(found, request.user)
    endpoint = settings.PUBLIC_URL + request.project.url("api-batches")
    context = {
        "wearer": found,
        "secret": secret,
        "endpoint": endpoint,
        "link": f"{endpoint}?token={secret}",
    }
    return render(request, "crews/token.html", context)


@require_POST
def revoke_token(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    revoke = partial(services.revoke_token, get_object_or_404(Wearer, pk=pk), request.user)
    return act(request, revoke, "The token no longer works.", request.project.url("wearer", pk))


@require_POST
def erase(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    remove = partial(services.erase, get_object_or_404(Wearer, pk=pk), request.user)
    return act(request, remove, "Their data has been erased.", request.project.url("wearers"))


@Access(Right.WEARERS, Right.MANAGE)
def file(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found = get_object_or_404(privacy.open_to(request), recording=pk)
    form = forms.ReadingForm(posted(request), found)
    correct = partial(services.correct, found, request.user, "preview" not in request.POST)
    if submit(form, correct):
        return redirect(request.path)
    privacy.note_look(request, found.wearer)
    context = {"wearing": found, "recording": found.recording, "form": form}
    return render(request, "crews/file.html", context)


@Access(Right.WEARERS, Right.MANAGE)
@require_POST
def delete_file(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found = get_object_or_404(privacy.open_to(request), recording=pk)
    remove = partial(services.delete_file, found, request.user)
    return act(request, remove, "It has been deleted.", request.project.url("wearers"))


def model(request: PortalRequest, **_: str) -> HttpResponse:
    context = {"card": cards.starter(MOTION).card, "caution": alerting.CAUTION}
    return render(request, "crews/model.html", context)
