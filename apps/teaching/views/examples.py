"""The review queue and the two editors."""

from functools import partial

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from apps.accounts.access import Right, only
from apps.projects.gate import PortalRequest
from apps.teaching import examples, gathering, parcels
from apps.teaching.api.examples import ExampleSerializer
from apps.teaching.models import Example, Parcel
from apps.teaching.subjects import SUBJECTS
from apps.web.forms import act, paginate


def gather_for(request: PortalRequest) -> None:
    """Not for a live refresh: it reads every decision, and a running job asks twice a second."""
    if not request.htmx:
        gathering.gather(request.project)


@only(Right.DECIDE)
def queue(request: PortalRequest, **_: str) -> HttpResponse:
    gather_for(request)
    state = request.GET.get("state", "") if request.GET.get("state") in Example.State else "waiting"
    subject, rows = SUBJECTS.get(request.GET.get("sense", "")), examples.open_to(request)
    rows = rows.filter(state=state, **{"sense": subject.key} if subject else {})
    if "next" in request.GET:
        if first := rows.filter(problem="").order_by("-is_ready", "rank", "pk").first():
            return redirect(request.project.url("example", first.pk))
        return redirect(request.project.url("teach", subject.key) if subject else request.path)
    rows = rows if state == Example.State.WAITING else rows.order_by("-pk")
    context = {"page": paginate(request, rows), "state": state, "states": Example.State.choices}
    return render(
        request,
        "teaching/queue.html",
        context | {"subject": subject, "subjects": SUBJECTS.values()},
    )


@only(Right.DECIDE)
def example(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found = get_object_or_404(examples.open_to(request), pk=pk)
    if request.htmx:  # the page of one that is being made ready asks again
        return HttpResponseClientRefresh() if found.is_ready or found.problem else HttpResponse()
    examples.note_look(request, found)
    waiting = examples.open_to(request).filter(sense=found.sense, state=Example.State.WAITING)
    context = {
        "example": found,
        "subject": found.subject,
        "has_video": "video" in examples.media(found),
        "waiting_count": waiting.filter(problem="").count(),
        "given": {"example": ExampleSerializer(found).data, "labels": examples.labels(found.sense)},
    }
    return render(request, "teaching/example.html", context)


@only(Right.DECIDE)
@require_POST
def delete(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found = get_object_or_404(examples.open_to(request), pk=pk)
    back = f"{request.project.url('review')}?sense={found.sense}"
    return act(request, partial(examples.delete, found, request.user), "It will not be used.", back)


@only(Right.DECIDE)
@require_POST
def parcel(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found = get_object_or_404(Parcel, pk=pk, owner=request.user)
    if request.POST.get("value") == "import":
        return act(request, partial(parcels.confirm, found, request.user), "Importing.")
    return act(request, partial(parcels.dismiss, found, request.user), "It was not imported.")
