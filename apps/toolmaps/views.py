"""The pages of tool maps. Changes to pins and walkways go through the API."""

from functools import partial

from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from apps.accounts.access import Right, only
from apps.projects.gate import PortalRequest
from apps.projects.models import Area, people
from apps.recordings import services as recordings
from apps.recordings.models import TOOLS, Span
from apps.recordings.views.recordings import PlaceForm, UploadForm
from apps.toolmaps import hazards, services, wording
from apps.toolmaps.api import ScanFilter
from apps.toolmaps.models import Pin, Scan, Walkway
from apps.web.forms import act, edit, paginate, posted
from ml import cards
from ml.tools.classes import PERSON


def scans(request: PortalRequest, **_: str) -> HttpResponse:
    rows = ScanFilter(
        request.GET, Scan.objects.select_related("recording__job", "recording__area")
    ).qs
    counted = rows.defer("colours").annotate(
        tools=Count("pins", ~Q(pins__decision=Span.Decision.REJECTED) & ~Q(pins__label=PERSON)),
        hazards=Count("pins", Q(pins__walkway__isnull=False, pins__cleared_at=None)),
    )
    form = UploadForm(auto_id="upload-%s")
    form.fields["start"].label = "Scanned at"
    form.fields["start"].help_text = "If empty, the time in the name of the file, or else now."
    context = {
        "page": paginate(request, counted.order_by(*Scan._meta.ordering or ())),
        "areas": Area.objects.all(),
        "upload_form": form,
    }
    return render(request, "toolmaps/scans.html", context)


def scan(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found = get_object_or_404(
        Scan.objects.select_related("recording__job").prefetch_related("pins"), pk=pk
    )
    pins = list(found.pins.all())
    nearest = hazards.nearest_tools(pins)
    pins.sort(key=lambda pin: (pin.is_rejected, not pin.is_hazard))
    walkways = list(found.walkways.all())
    others = Scan.objects.filter(recording__area=found.recording.area_id).select_related(
        "recording"
    )
    drawn = [pin for pin in pins if pin.plan_m and not pin.is_rejected]
    context = {
        "scan": found,
        "recording": found.recording,
        "pins": [(pin, nearest.get(pin)) for pin in pins],
        "walkways": walkways,
        "others": others.exclude(kind="").defer("colours")[:12],
        "labels": services.labels(),
        "map": {
            **{
                name: getattr(found, name) for name in ("analysis", "extent", "colours", "floor_m2")
            },
            "pins": [
                {
                    "id": p.pk,
                    "name": str(p),
                    "at": p.plan_m,
                    "is_hazard": p.is_hazard,
                    "is_person": p.is_person,
                }
                for p in drawn
            ],
            "walkways": [each.outline for each in walkways],
        },
    }
    return render(request, "toolmaps/scan.html", context)


def pin(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    """The panel beside the map."""
    found = get_object_or_404(Pin, pk=pk)
    nearest = hazards.nearest_tools(list(found.scan.pins.all())) if found.is_person else {}
    context = {
        "pin": found,
        "facts": filter(None, wording.facts(found, nearest.get(found))),
        "labels": services.labels(),
        "people": people(),
    }
    return render(request, "toolmaps/pin.html", context)


@only(Right.GUARD)
def place(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found = get_object_or_404(Scan, pk=pk)
    form = PlaceForm.of(found.recording, posted(request))
    form.fields["start"].label = "Scanned at"
    service = partial(recordings.update, found.recording, request.user)
    return edit(request, form, service, f"When and where was {found} made?", found.url)


@require_POST
def delete(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    remove = partial(recordings.delete, get_object_or_404(Scan, pk=pk).recording, request.user)
    return act(request, remove, "The scan has been deleted.", request.project.url("scans"))


@only(Right.GUARD)
@require_POST
def delete_walkway(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    walkway = get_object_or_404(Walkway, pk=pk)
    remove = partial(services.delete_walkway, walkway, request.user)
    return act(request, remove, "The walkway has been deleted.", walkway.scan.url)


def hazard_list(request: PortalRequest, **_: str) -> HttpResponse:
    show = request.GET.get("show", "")
    rows = Pin.objects.exclude(cleared_at=None) if show == "cleared" else hazards.uncleared()
    rows = rows.filter(assignee=request.user) if show == "mine" else rows
    rows = rows.select_related("scan__recording__area", "walkway", "assignee")
    page = paginate(request, rows.order_by("-scan__recording__start_ts", "number"), 50)
    return render(request, "toolmaps/hazards.html", {"page": page, "show": show})


def model(request: PortalRequest, **_: str) -> HttpResponse:
    return render(request, "toolmaps/model.html", {"card": cards.starter(TOOLS).card})
