"""Recordings of work steps: assigning them to elements, and their place in an inspection."""

from functools import partial

from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import Right, only, writes_need
from apps.inspections import forms, register, services
from apps.inspections.models import Footage, Inspection, Use
from apps.inspections.naming import Names
from apps.inspections.views.register import ticked
from apps.projects.gate import PortalRequest
from apps.recordings import services as recordings
from apps.recordings.views.recordings import PlaceForm, UploadForm
from apps.web.forms import act, edit, paginate, posted

_ROWS = 200


@writes_need(Right.DECIDE)
def listed(request: PortalRequest, **_: str) -> HttpResponse:
    walls = list(register.current().select_related("element__area"))
    rows, names = Footage.objects.exclude(kind=Footage.Kind.STATEMENT), Names(walls)
    rows = rows.select_related("recording__job")
    if request.method == "POST":
        return act(
            request, partial(_assign, request, ticked(request, "ids", rows), names), "Assigned."
        )
    shows_all = request.GET.get("show") == "all"
    rows = rows if shows_all else rows.filter(uses=None)
    page = paginate(request, rows.prefetch_related("uses__inspection__element"), _ROWS)
    context = {
        "page": page,
        "rows": [(each, [] if each.uses.all() else names.within(str(each))) for each in page],
        "shows_all": shows_all,
        "walls": [each for each in walls if not each.is_signed],
        "upload_form": UploadForm(with_area=False, auto_id="upload-%s"),
    }
    return render(request, "inspections/footage.html", context)


@transaction.atomic
def _assign(request: PortalRequest, chosen: list[Footage], names: Names) -> None:
    walls = ticked(request, "walls", Inspection.objects.all())
    if not chosen:
        raise ValidationError("Tick some recordings first.")
    if walls:
        services.assign(walls, request.user, chosen)
    elif unnamed := [str(each) for each in chosen if not names.within(str(each))]:
        raise ValidationError(
            f"No element is named in {unnamed[0]}. Tick the elements that it shows."
        )
    else:
        for each in chosen:
            services.assign(names.within(str(each)), request.user, [each])


def footage(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    use = get_object_or_404(Footage, pk=pk).uses.order_by("pk").last()
    if not use:
        return redirect(request.project.url("footage-list"))
    span = request.GET.get("span", "")
    return redirect(
        f"{use.inspection.url}#{f'span-{span}' if span.isdecimal() else f'recording-{pk}'}"
    )


@only(Right.DECIDE)
def start(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    recording = get_object_or_404(Footage, pk=pk).recording
    form = PlaceForm.of(recording, posted(request))
    hint = "The file hints at this: check it." if recording.suggested_start_ts else ""
    form.fields["start"].help_text = f"In {request.project.time_zone} time. {hint}"
    service = partial(recordings.update, recording, request.user)
    back = request.project.url("footage", pk)
    return edit(request, form, service, f"When did {recording.name} start?", back)


@only(Right.DECIDE)
@require_POST
def vouch(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found, is_watched = get_object_or_404(Footage, pk=pk), request.POST.get("value") == "yes"
    done = "Its unmarked time counts as seen." if is_watched else "It no longer counts as watched."
    return act(request, partial(services.vouch, found, request.user, is_watched), done)


@only(Right.DECIDE)
def part(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    use = get_object_or_404(Use, pk=pk)
    form = forms.PartForm(posted(request), initial={"from_s": use.from_s or None, "to_s": use.to_s})
    title = f"Which part of {use.footage} shows {use.inspection}?"
    return edit(request, form, partial(services.trim, use, request.user), title, use.inspection.url)


@only(Right.DECIDE)
@require_POST
def take_out(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    use = get_object_or_404(Use, pk=pk)
    return act(request, partial(services.take_out, use, request.user), "Taken out.")
