"""The review screen, and what is done from it."""

import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any

from django.core.paginator import Page
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from apps.accounts.access import Right, only
from apps.cameras.models import Camera
from apps.inspections import (
    checks,
    deciding,
    evidence,
    forms,
    register,
    remarks,
    services,
    timeline,
)
from apps.inspections.models import Inspection, NonConformance
from apps.inspections.reports import signing
from apps.projects.gate import PortalRequest
from apps.recordings import senses
from apps.recordings.models import STEPS
from apps.recordings.views.recordings import UploadForm
from apps.web.forms import act, edit, paginate, posted, submit
from ml.steps import verdicts

_WITNESSED_S, _MENDED_IN = 600, timedelta(days=7)


def _get(pk: int) -> Inspection:
    rows = Inspection.objects.select_related("element__area", "version__method", "camera")
    return get_object_or_404(rows, pk=pk)


def inspection(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found = _get(pk)
    method, gathered = found.version.plain, evidence.gather(found)
    laid = timeline.lay(method, gathered, verdicts.judge(method, gathered.standing))
    required = [row for row in laid.rows if not row.step.is_optional]
    waiting = register.current().filter(state=Inspection.State.TO_REVIEW).exclude(pk=pk)
    model = senses.in_use(STEPS)
    context = {
        "inspection": found,
        "may_edit": Right.DECIDE in request.rights and not found.is_signed,
        "latest": found.version.method.latest,
        "shown": forms.ShownForm.of([found]),
        "timeline": laid,
        "remarks": remarks.of(found, gathered, laid),
        "holds": [row for row in laid.rows if row.step.is_hold_point],
        "grade": (sum(row.is_met for row in required), len(required)),
        "uses": gathered.uses,
        "page": _marks(request, gathered),
        "reports": found.reports.defer("content").select_related("job"),
        "failure": NonConformance.objects.filter(inspection=found).first(),
        "reinspection": Inspection.objects.filter(follows=found).first(),
        "next": waiting.filter(element__gt=found.element_id or 0).first() or waiting.first(),
        "has_cameras": Camera.objects.exclude(sealed="").exists(),
        "is_followed": bool(model and set(model.card.labels) & set(found.version.activities)),
        "upload_form": UploadForm(with_area=False, auto_id="upload-%s"),
    }
    return render(request, "inspections/inspection.html", context)


def _marks(request: PortalRequest, gathered: evidence.Gathered) -> Page:
    """Each with whether it counts."""
    standing = set(map(id, gathered.standing.steps))
    return paginate(request, [(mark, id(mark) in standing) for mark in gathered.marks], 50)


@only(Right.DECIDE)
def witness(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found, now = _get(pk), time.time()
    steps = evidence.gather(found).standing.steps
    seen, activities = {each.label for each in steps}, found.version.activities
    initial = {
        "activity": next((name for name in activities if name not in seen), ""),
        "start_ts": min(max([now - _WITNESSED_S, *(each.end_s + 1 for each in steps)]), now - 1),
        "end_ts": now,
    }
    form = forms.WitnessForm(posted(request), activities, initial=initial)
    form.fields["end_ts"].help_text = f"Times are the site's: {request.project.time_zone}."
    service = partial(services.witness, found, request.user)
    return edit(request, form, service, f"I witnessed a step at {found}", found.url, "Record it")


@only(Right.DECIDE)
def release(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found, step = _get(pk), request.GET.get("step", "")[:100]
    form = forms.ReleaseForm(posted(request), initial={"step": step})
    service = partial(services.release, found, request.user)
    return edit(request, form, service, f"Release a hold point at {found}", found.url, "Release")


@only(Right.DECIDE)
def camera(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found, form = _get(pk), forms.CameraForm(posted(request))
    service = partial(services.film, found, request.user)
    return edit(request, form, service, f"Follow the work at {found} live", found.url, "Start")


@only(Right.DECIDE)
def decide(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found = _get(pk)
    gathered, verdict = checks.recheck(found)  # one that has not started has had no check yet
    failure = NonConformance.objects.filter(inspection=found).first()
    initial = {
        "decision": found.decision or found.verdict,
        "reason": found.reason,
        "owner": failure and failure.owner_id,
        "due": failure.due if failure else timezone.localdate() + _MENDED_IN,
        "evidence": found.evidence,
    }
    form = forms.DecisionForm(posted(request), initial=initial)
    if submit(form, partial(deciding.decide, found, request.user)):
        return redirect(found.url)
    if form.is_bound:  # the page shows the evidence as it is now
        form.data = request.POST.copy()
        form.data["evidence"] = _get(pk).evidence
    said = remarks.of(found, gathered, timeline.lay(found.version.plain, gathered, verdict))
    context = {"form": form, "inspection": _get(pk), "remarks": said}
    return render(request, "inspections/decide.html", context)


@only(Right.SIGN)
@require_POST
def sign(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    shown_ts = forms.ShownForm(request.POST).moment()
    return act(request, partial(signing.sign, _get(pk), request.user, shown_ts), "Signed.")


@only(Right.DECIDE)
def correct(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found, form = _get(pk), forms.ReasonForm(posted(request))
    about = "The signed report stays. The next revision gives this reason."
    form.fields["reason"].help_text = about
    service = partial(deciding.correct, found, request.user)
    return edit(request, form, service, f"Correct {found}", found.url, "Start the correction")


@only(Right.DECIDE)
@require_POST
def reinspect(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found = _get(pk)
    answer = act(
        request, partial(deciding.reinspect, found, request.user), "This is its re-inspection."
    )
    again = Inspection.objects.filter(follows=found).first()
    return redirect(again.url) if again else answer


@only(Right.DECIDE)
@require_POST
def delete(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    remove = partial(services.delete_practice, _get(pk), request.user)
    return act(request, remove, "The practice has been deleted.", request.project.url("practice"))


def _button(service: Callable[..., object], done: str, takes: str = "") -> Any:
    """`takes` names the argument that the button's value is."""

    @only(Right.DECIDE)
    @require_POST
    def view(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
        given = {takes: request.POST.get("value", "")} if takes else {}
        return act(request, partial(service, _get(pk), request.user, **given), done)

    return view


uncorrect = _button(deciding.drop_correction, "The signed report stands.")
stop = _button(services.film, "The camera has stopped recording for it.")
hold = _button(services.hold_again, "The release is withdrawn.", "step")
update = _button(services.take_latest_version, "It follows the latest version.")
