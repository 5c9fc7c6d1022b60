"""Method statements, and their editor."""

from dataclasses import asdict
from functools import partial
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import Right, only
from apps.inspections import forms, methods
from apps.inspections.models import Method
from apps.projects.gate import PortalRequest
from apps.web.forms import act, posted, submit
from apps.web.templatetags.ui import spoken
from ml import tables
from ml.steps.methods import PLASTERING, Step


def listed(request: PortalRequest, **_: str) -> HttpResponse:
    rows = [(method, method.latest) for method in Method.objects.all()]
    return render(request, "inspections/methods.html", {"methods": rows})


def method(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found = get_object_or_404(Method, pk=pk)
    return render(request, "inspections/method.html", {"method": found})


@only(Right.DECIDE)
def editor(request: PortalRequest, pk: int | None = None, **_: str) -> HttpResponse:
    found = get_object_or_404(Method, pk=pk) if pk else Method(project=request.project)
    initial: dict[str, Any] = {}
    steps: tuple[Step, ...] = (Step("", ""),)
    if pk:
        initial, steps = {"name": found.name, "based_on": found.latest.number}, found.latest.plain
    elif request.GET.get("template") == "plastering":
        initial, steps = {"name": "Plastering"}, PLASTERING
    form = forms.MethodForm(posted(request), initial=initial)
    rows = forms.StepForms(posted(request), initial=list(map(_shown, steps)), prefix="steps")
    if rows.is_valid():
        given = [row.step() for row in rows if row.cleaned_data]
        if submit(form, partial(methods.save, found, request.user, steps=given)):
            return redirect(request.project.url("method", found.pk))
    context = {"form": form, "rows": rows, "method": found if pk else None}
    return render(request, "inspections/method_editor.html", context)


def _shown(step: Step) -> dict[str, Any]:
    is_own = step.activity == tables.name(step.name)
    return asdict(step) | {"activity": "" if is_own else spoken(step.activity)}


@only(Right.DECIDE)
@require_POST
def delete(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    remove = partial(methods.delete, get_object_or_404(Method, pk=pk), request.user)
    return act(request, remove, "The method has been deleted.", request.project.url("methods"))
