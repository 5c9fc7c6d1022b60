"""The Plan page, a task's form, and the import."""

import time
from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.core import signing
from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import Right, only
from apps.plans import comparing, importing, services
from apps.plans.models import Task
from apps.plans.observed import Observed
from apps.plans.schedules import Row
from apps.projects.forms import AreaField
from apps.projects.gate import PortalRequest
from apps.web.forms import BytesField, EdgeField, act, edit, paginate, posted, submit
from apps.web.templatetags.ui import spoken

_LATELY_S = 7 * 86400
_SALT = "a schedule's rows"


class TaskForm(forms.Form):
    name = forms.CharField(max_length=200)
    area = AreaField()
    start_ts = EdgeField(min, label="From")
    end_ts = EdgeField(max, label="Until")
    activities = forms.MultipleChoiceField(
        label="Its work",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With none, the task is listed but never judged.",
    )


class FileForm(forms.Form):
    content = BytesField(
        ".csv,.tsv,.txt,.xlsx,.xml",
        label="Schedule",
        help_text="CSV or Excel with the columns task, start and end, and perhaps area and "
        "activities. Or a plan that MS Project has saved as XML. You see it before it is imported.",
    )


class ChoicesForm(forms.Form):
    """The rows travel with the preview, so nothing is stored until it is confirmed."""

    rows = forms.CharField(widget=forms.HiddenInput)
    day_first = forms.NullBooleanField(widget=forms.HiddenInput)
    removes = forms.BooleanField(required=False)

    def clean_rows(self) -> list[Row]:
        try:
            return list(map(Row._make, signing.loads(self.cleaned_data["rows"], salt=_SALT)))
        except signing.BadSignature as error:
            raise BadRequest from error


def plan(request: PortalRequest, **_: str) -> HttpResponse:
    now, show = time.time(), request.GET.get("show", "")
    near = (0, 2**40) if show == "all" else (now - _LATELY_S, now + _LATELY_S)
    lately = Observed(request.project, now - _LATELY_S, now)
    rows = Task.objects.filter(activities=[]) if show == "untied" else comparing.during(*near)
    page = paginate(request, rows.select_related("area"))
    context = {
        "page": page,
        "show": show,
        "progress": comparing.judged(lately, page),
        "has_plan": Task.objects.exists(),
        "unplanned": list(comparing.unplanned(lately)),
    }
    return render(request, "plans/plan.html", context)


@only(Right.MANAGE)
def task(request: PortalRequest, pk: int = 0, **_: str) -> HttpResponse:
    found = get_object_or_404(Task, pk=pk) if pk else Task(project=request.project)
    form = TaskForm(posted(request), initial=vars(found) | {"area": found.area_id})
    labels = sorted({*services.activities(), *found.activities})
    form.fields["activities"].choices = [(x, spoken(x)) for x in labels]  # type: ignore[attr-defined]
    save, title = (
        partial(services.save, found, request.user),
        "Change a task" if pk else "Add a task",
    )
    return edit(request, form, save, title, request.project.url("plan"))


@require_POST
def delete(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    remove = partial(services.delete, get_object_or_404(Task, pk=pk), request.user)
    return act(request, remove, "The task has been removed.")


@only(Right.MANAGE)
def schedule(request: PortalRequest, **_: str) -> HttpResponse:
    back, choices = request.project.url("plan"), ChoicesForm(request.POST)
    form = FileForm(None if "rows" in request.POST else posted(request), request.FILES or None)
    given: dict[str, Any] = choices.cleaned_data if choices.is_valid() else {}
    take = partial(importing.take, request.project, request.user)
    if "confirm" in request.POST and (counts := submit(choices, take)):
        messages.success(request, f"Imported: {importing.in_words(counts)}.")
        return redirect(f"{back}?show=all")
    if not (rows := given.get("rows") or submit(form, importing.rows_in)):
        context = {"form": form, "title": "Import a schedule", "action": "Preview", "back": back}
        return render(request, "form_page.html", context)
    shown = {
        "preview": importing.preview(request.project, rows, given.get("day_first")),
        "rows": signing.dumps(rows, salt=_SALT, compress=True),
        "day_first": given.get("day_first"),
        "errors": choices.non_field_errors(),
    }
    return render(request, "plans/preview.html", shown)
