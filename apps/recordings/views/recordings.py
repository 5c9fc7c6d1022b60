"""The list of recordings, and one recording's page."""

from datetime import timedelta
from functools import partial
from typing import Any

from django import forms
from django.db.models import F, Q, QuerySet, Sum
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from apps.jobs.models import Job
from apps.projects.forms import AreaField
from apps.projects.gate import PortalRequest
from apps.recordings import services, uploads
from apps.recordings.models import Coverage, Recording, Span, Upload
from apps.web.forms import ClockField, act, paginate, posted, submit
from ml import cards
from ml.media.limits import MAX_BYTES, MAX_DURATION_S

_PENDING_SHOWN = 3


class UploadForm(forms.Form):
    """Sent by the uploader, through the API."""

    area = AreaField()
    start = ClockField(
        label="Recording started",
        required=False,
        help_text="Leave it empty if you are not sure. You will be asked if the file does not say.",
    )
    max_hours, max_gb = MAX_DURATION_S // 3600, MAX_BYTES // 10**9

    def __init__(self, with_area: bool = True, **options: Any) -> None:
        super().__init__(**options)
        if not with_area:
            del self.fields["area"]


class PlaceForm(forms.Form):
    """Cleans to `start_ts` and `area`."""

    start = ClockField(label="Recording started")
    area = AreaField()
    fold = forms.TypedChoiceField(
        label="Which of the two?",
        choices=[(0, "The first, before the clocks went back"), (1, "The second")],
        coerce=int,
        required=False,
        widget=forms.RadioSelect,
    )

    def clean(self) -> dict[str, Any]:
        moments, fold = self.cleaned_data.get("start", []), self.cleaned_data.get("fold", "")
        if len(moments) < 2:
            del self.fields["fold"]
        elif fold == "":
            raise forms.ValidationError({"fold": "The clocks showed this time twice that night."})
        start_ts = moments[fold if len(moments) > 1 else 0] if moments else None
        return {"start_ts": start_ts, "area": self.cleaned_data.get("area")}

    @classmethod
    def of(cls, recording: Recording, data: Any = None) -> PlaceForm:
        start_ts = recording.start_ts or recording.suggested_start_ts
        initial = {"start": start_ts, "area": recording.area_id}
        form = cls(data, initial=initial, auto_id=f"recording-{recording.pk}-%s")
        if data is None:
            del form.fields["fold"]
        return form


def pending(recordings: QuerySet[Recording]) -> dict[str, Any]:
    """Those that are being analysed, have just stopped, or wait for their start time."""
    unplaced = Q(start_ts=None, job__state=Job.State.DONE)
    stopped = Q(job__state__in=[Job.State.FAILED, Job.State.CANCELLED])
    lately = Q(job__finished_at__gt=timezone.now() - timedelta(hours=12))
    waiting = recordings.filter(Q(job__state__in=Job.UNFINISHED) | unplaced | stopped & lately)
    order = (F("job__lease").asc(nulls_last=True), "-pk")  # what is running comes first
    return {
        "more_pending": max(0, waiting.count() - _PENDING_SHOWN),
        "pending": [
            (recording, PlaceForm.of(recording) if recording.needs_start else None)
            for recording in waiting.select_related("job", "area").order_by(*order)[:_PENDING_SHOWN]
        ],
    }


def recordings(request: PortalRequest, **_: str) -> HttpResponse:
    rows = Recording.objects.select_related("job", "area")
    if search := request.GET.get("q", "").strip()[:255]:
        rows = rows.filter(name__icontains=search)
    context = {
        "page": paginate(request, rows),
        "search": search,
        "unfinished": Upload.objects.filter(recording=None)[:25],
    }
    return render(request, "recordings/recordings.html", context)


def recording(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found = get_object_or_404(Recording, pk=pk)
    if found.is_scan:
        return redirect(request.project.url("scan", pk))
    form = PlaceForm.of(found, posted(request))
    if submit(form, partial(services.update, found, request.user)):
        if request.GET.get("then") == "camera" and found.sensor_id:
            return redirect(request.project.url("camera", found.sensor_id))
        return redirect(request.project.url("activity") if "then" in request.GET else request.path)
    heard = Coverage.objects.filter(recording=found).aggregate(s=Sum(F("end_ts") - F("start_ts")))
    spans = Span.objects.filter(recording=found)
    context = {
        "recording": found,
        "form": form,
        "heard_s": heard["s"] or 0,
        "span_count": spans.exclude(decision=Span.Decision.REJECTED).count(),
        "chart_url": found.chart_url(*found.extent) if found.start_ts else "",
    }
    return render(request, "recordings/recording.html", context)


@require_POST
def analyse(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    again = partial(services.analyse_again, get_object_or_404(Recording, pk=pk), request.user)
    return act(request, again, "Analysing it again. People's decisions are kept.")


@require_POST
def delete(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    remove = partial(services.delete, get_object_or_404(Recording, pk=pk), request.user)
    return act(
        request, remove, "The recording has been deleted.", request.project.url("recordings")
    )


@require_POST
def abandon(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    return act(request, partial(uploads.abandon, get_object_or_404(Upload, pk=pk)), "Discarded.")


def model(request: PortalRequest, **_: str) -> HttpResponse:
    return render(request, "recordings/model.html", {"card": cards.starter("sound").card})
