"""The Activity page, and the parts of it that are fetched on their own."""

from functools import partial
from typing import Any
from urllib.parse import urlencode

from django.core.exceptions import BadRequest, ValidationError
from django.db.models import F
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from rest_framework import exceptions

from apps.accounts.access import Right, only, writes_need
from apps.activity import forms, packed, services, totals
from apps.activity.serializers import ViewQuery
from apps.activity.view import View
from apps.alerts.models import Alert
from apps.crews.models import Slot
from apps.projects.gate import PortalRequest
from apps.projects.models import Area
from apps.recordings import decisions, senses
from apps.recordings.models import STEPS, TOOLS, Recording, Span
from apps.recordings.views.recordings import UploadForm, pending
from apps.web.forms import paginate, posted, submit

# What the page's script imports. Left to be found, they would wait behind Plotly.
_MODULES = ("api", "clock", "gantt", "plan", "span-panel", "task-strips")
_BUTTONS: dict[str, Any] = {"reject": decisions.reject, "undo": decisions.undo}


def activity(request: PortalRequest, **_: str) -> HttpResponse:
    context = {
        **pending(Recording.objects.exclude(sense__in=[STEPS, TOOLS])),
        "has_recordings": Recording.objects.exclude(sense=TOOLS).exists() or Slot.objects.exists(),
        "areas": Area.objects.all(),
        "modules": _MODULES,
        "labels": senses.all_labels(),
        "card": senses.model_in_use("sound").card,
        "upload_form": UploadForm(auto_id="upload-%s"),
    }
    return render(request, "activity/activity.html", context)


def details(request: PortalRequest, **_: str) -> HttpResponse:
    """The totals and the list of spans for what the chart shows."""
    view = _view(request)
    days = totals.by_day(view)
    recorded = [day for day in days if day.is_known]
    labels = sorted({label for day in recorded for label in day.activities})
    count = sum(each.shape[1] for each in packed.in_view(view, lambda source: source.area).values())
    context = {
        "query": _query(view),
        "labels": labels,
        "seen_labels": senses.labels("excavation"),
        "is_watched": any(day.watched_s for day in recorded),
        "days": [
            (
                day,
                _query(View(day.start_ts, day.end_ts, view.area)),
                [(name, day.activities.get(name)) for name in labels],
            )
            for day in recorded
        ],
        "unrecorded_days": len(days) - len(recorded),
        "page": paginate(request, view.spans().prefetch_related("recording__area"), 15, count),
    }
    return render(request, "activity/details.html", context)


@writes_need(Right.DECIDE)
def span(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found = get_object_or_404(Span, pk=pk)
    initial = {"label": found.label, "start": found.start_ts, "end": found.end_ts}
    form = forms.SpanForm(posted(request), initial=initial, senses=[found.recording.sense])
    edges = {"shown_start": found.start_ts, "shown_end": found.end_ts}
    shown = forms.ShownForm(posted(request), initial=edges)
    decide = partial(services.decide, span=found, actor=request.user, shown=shown.interval())
    if button := _BUTTONS.get(request.POST.get("do", "")):
        try:
            changed = decide(button)
        except ValidationError as error:
            raise Http404 from error
    elif not (changed := submit(form, partial(decide, decisions.correct))):
        context = {"span": found, "form": form, "shown": shown, "autoplay": "play" in request.GET}
        filmed = Alert.objects.filter(source=found.recording.source, has_still=True)
        context["alert"] = filmed.filter(
            start_ts__lt=found.end_ts, end_ts__gt=found.start_ts
        ).first()
        return render(request, "activity/span.html", context)
    return redirect(request.path) if changed else HttpResponse()


@only(Right.DECIDE)
def new_span(request: PortalRequest, **_: str) -> HttpResponse:
    view = _view(request)
    in_view = (
        Recording.objects.select_related("area")
        .exclude(sense=TOOLS)
        .filter(
            start_ts__lt=view.end_ts,
            start_ts__gt=view.start_ts - F("duration_s"),
            is_practice=False,
        )
    )
    if not (recording := in_view.first()):
        return render(request, "activity/new_span.html")
    first, last = max(view.start_ts, recording.extent[0]), min(view.end_ts, recording.extent[1])
    middle = float(round((first + last) / 2))
    initial = {"start": max(first, middle - 5), "end": min(last, middle + 5), "label": view.label}
    form = forms.NewSpanForm(posted(request), initial=initial, senses={r.sense for r in in_view})
    form.fields["recording"].queryset = in_view  # type: ignore[attr-defined]
    if added := submit(form, partial(services.add_span, request.user)):
        return redirect(request.project.url("span", added.pk))
    return render(request, "activity/new_span.html", {"form": form})


def _view(request: PortalRequest) -> View:
    try:
        return ViewQuery.read(request.GET)
    except (exceptions.ValidationError, ValidationError) as error:
        raise BadRequest from error


def _query(view: View) -> str:
    query = {"start": view.start_ts, "end": view.end_ts, "area": view.area, "label": view.label}
    return urlencode({name: value for name, value in query.items() if value})
