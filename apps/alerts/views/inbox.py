"""The inbox, an alert's page and the banner."""

from datetime import timedelta
from functools import partial

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.utils import timezone

from apps.accounts.access import Right, writes_need
from apps.alerts import drills, kinds, services
from apps.alerts.filters import AlertFilter
from apps.alerts.models import Alert
from apps.projects.gate import PortalRequest
from apps.projects.models import Area
from apps.web.forms import paginate, posted, submit

_SHOWN = {
    "": Alert.UNCLOSED,
    "closed": (Alert.State.RESOLVED, Alert.State.WRONG, Alert.State.WITHDRAWN),
    "all": tuple(Alert.State),
}
_FILTERS = ("q", "kind", "severity", "area", "since", "until")
_MOST_LINES = 50  # of an alert's history, and of its deliveries


class AnswerForm(forms.Form):
    state = forms.ChoiceField(choices=[(state, state.label) for state in Alert.ANSWERS])
    note = forms.CharField(
        label="Why, or what was done",
        max_length=2000,
        required=False,
        widget=forms.Textarea({"rows": 2}),
    )


@writes_need(Right.RESPOND)
def inbox(request: PortalRequest, **_: str) -> HttpResponse:
    if request.method == "POST":
        _answer_many(request)
        return redirect(request.get_full_path())
    show = request.GET.get("show", "")
    found = AlertFilter(request.GET, Alert.objects.filter(state__in=_SHOWN.get(show, _SHOWN[""])))
    areas = Area.objects.values_list("pk", "name")
    found.form.fields["kind"].widget = forms.Select(choices=[("", "Any"), *kinds.CHOICES])
    found.form.fields["area"].widget = forms.Select(choices=[("", "Any"), *areas])
    context = {
        "page": paginate(request, found.qs.select_related("project__organisation")),
        "show": show,
        "filters": [found.form[name] for name in _FILTERS],
        "is_filtered": any(request.GET.get(name) for name in _FILTERS),
    }
    return render(request, "alerts/inbox.html", context)


def _answer_many(request: PortalRequest) -> None:
    ids = [int(each[:18]) for each in request.POST.getlist("ids") if each.isdecimal()]
    answer = partial(services.respond_to_many, ids[: services.MOST_AT_ONCE], request.user)
    if done := submit(form := AnswerForm(request.POST), answer):
        state = Alert.State(form.cleaned_data["state"]).label.lower()
        messages.success(request, f"{len(done)} alert{pluralize(done)} {state}.")
    else:
        why = "They were answered already." if ids else "Tick the alerts first."
        messages.error(request, f"Nothing was changed. {form.errors.get('note', [why])[0]}")


@writes_need(Right.RESPOND)
def detail(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    alert, form = get_object_or_404(Alert, pk=pk), AnswerForm(posted(request))
    if submit(form, partial(services.respond, alert, request.user)):
        return redirect(request.path)
    is_asked = alert.is_drill and not alert.history.filter(user=request.user).exists()
    context = {
        "alert": alert,
        "form": form,
        "is_new": timezone.now() - alert.raised_at < timedelta(minutes=1),
        "may_acknowledge": alert.is_unclosed and (alert.state == Alert.State.OPEN or is_asked),
        "may_mute": alert.is_alarm and alert.kind in dict(kinds.ROUTED),
        "history": list(alert.history.reverse()[:_MOST_LINES])[::-1],
        "deliveries": list(alert.deliveries.all()[:_MOST_LINES])[::-1],
        "report": drills.report(alert) if alert.is_drill else None,
    }
    return render(request, "alerts/alert.html", context)


def banner(request: PortalRequest, **_: str) -> HttpResponse:
    return render(request, "alerts/banner.html")
