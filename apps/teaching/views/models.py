"""The Models page, a sense's own page with its Train button, and a model's comparison."""

from collections import Counter
from functools import partial
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import Right
from apps.projects.gate import PortalRequest
from apps.recordings import senses
from apps.recordings.models import SiteModel
from apps.teaching import choosing, examples, planning, wording
from apps.teaching.api.models import subject_of
from apps.teaching.models import Example, Parcel, Training
from apps.teaching.subjects import SUBJECTS
from apps.teaching.views.examples import gather_for
from apps.web.forms import act, paginate

_MOST_CHANGES = 50


def models(request: PortalRequest, **_: str) -> HttpResponse:
    gather_for(request)
    waiting = Counter(_waiting(request).values_list("sense", flat=True))
    context = {
        "tiles": [
            (each, senses.in_use(key), senses.promoted(key), waiting[key])
            for key, each in SUBJECTS.items()
        ],
        "shared": choosing.shared_with(request.project) if Right.MANAGE in request.rights else (),
        "imported": SiteModel.objects.filter(training=None)[:5],
        "parcels": _parcels(request, ""),
    }
    return render(request, "teaching/models.html", context)


def teach(request: PortalRequest, sense: str, **_: str) -> HttpResponse:
    subject, where = subject_of(sense), (request.project, request.user, sense)
    if request.method == "POST":
        service, done = {
            "roll back": (choosing.roll_back, "The earlier model is in use again."),
            "again": (choosing.analyse_again, "Past recordings are being analysed again."),
        }.get(request.POST.get("value", ""), (choosing.train, "Training has begun."))
        return act(request, partial(service, *where), done)
    gather_for(request)
    unready = (
        examples.open_to(request)
        .filter(sense=sense, is_ready=False)
        .exclude(state=Example.State.SKIPPED)
    )
    context = {
        "subject": subject,
        "plan": (plan := planning.plan(sense)),
        "current": senses.promoted(sense),
        "training": Training.objects.filter(sense=sense).select_related("job", "model").first(),
        "waiting_count": _waiting(request).filter(sense=sense).count(),
        "coming": unready.filter(problem="").count(),
        "faulty": unready.exclude(problem="")[:10] if Right.DECIDE in request.rights else (),
        "parcels": _parcels(request, sense),
        "labels": examples.labels(sense, plan.counts),
        "page": paginate(request, SiteModel.objects.filter(sense=sense), 10),
    }
    return render(request, "teaching/teach.html", context)


def model(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    row = get_object_or_404(SiteModel, pk=pk)
    if request.method == "POST":
        return _change(request, row)
    in_use = senses.in_use(row.sense)
    context: dict[str, Any] = {
        "row": row,
        "card": row.model.card,
        "subject": SUBJECTS[row.sense],
        "is_current": row == senses.promoted(row.sense),
        "lost": sorted({*(in_use.card.labels if in_use else ())} - {*row.model.card.labels}),
    }
    if training := Training.objects.filter(model=row).first():
        findings = wording.findings(training)
        context |= {
            "training": training,
            "findings": [each for each in findings if each.outcome != "untested"],
            "untested": [each.label for each in findings if each.outcome == "untested"],
            "grids": wording.confusions(training),
            "changes": _changes(request, training),
        }
    return render(request, "teaching/model.html", context)


@require_POST
def borrow(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    theirs = get_object_or_404(choosing.shared_with(request.project), pk=pk)
    mine = choosing.borrow(request.project, request.user, theirs)
    return redirect(request.project.url("site-model", mine.pk))


def _change(request: PortalRequest, row: SiteModel) -> HttpResponse:
    home, wish = request.project.url("teach", row.sense), request.POST.get("value")
    if wish == "delete":
        return act(request, partial(choosing.delete, row, request.user), "Deleted.", home)
    if wish == "promote":
        return act(request, partial(choosing.promote, row, request.user), "It is now in use.", home)
    return act(request, partial(choosing.share, row, request.user, wish == "share"), "Saved.")


def _changes(request: PortalRequest, training: Training) -> list[dict[str, Any]]:
    """Those that got worse come first."""
    changed = training.comparison.get("changed", []) if Right.DECIDE in request.rights else []
    changed = [
        each | {"gain": each["old"]["mistakes"] - each["new"]["mistakes"]} for each in changed
    ]
    changed = sorted(changed, key=lambda each: each["gain"])[:_MOST_CHANGES]
    keys = [int(each["file"].partition("-")[0]) for each in changed]
    found = examples.open_to(request).in_bulk(keys)
    return [
        each | {"example": found[key]}
        for key, each in zip(keys, changed, strict=True)
        if key in found
    ]


def _waiting(request: PortalRequest) -> QuerySet[Example]:
    return examples.open_to(request).filter(state=Example.State.WAITING, problem="")


def _parcels(request: PortalRequest, sense: str) -> QuerySet[Parcel]:
    mine = Parcel.objects.filter(owner=request.user, sense=sense).select_related("job")
    return mine.exclude(state__in=[Parcel.State.ARRIVING, Parcel.State.DONE])
