"""The inbox, an alert's page and the banner."""

from datetime import timedelta
from functools import partial

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from apps.accounts.access import Right, writes_need
from apps.alerts import services
from apps.alerts.models import Alert
from apps.projects.gate import PortalRequest
from apps.web.forms import paginate, posted, submit

_SHOWN = {
    "": Alert.UNCLOSED,
    "closed": (Alert.State.RESOLVED, Alert.State.WRONG, Alert.State.WITHDRAWN),
    "all": tuple(Alert.State),
}


class AnswerForm(forms.Form):
    state = forms.ChoiceField(choices=[(state, state.label) for state in Alert.ANSWERS])
    note = forms.CharField(max_length=2000, required=False, widget=forms.Textarea({"rows": 2}))


def inbox(request: PortalRequest, **_: str) -> HttpResponse:
    show = request.GET.get("show", "")
    alerts = Alert.objects.filter(state__in=_SHOWN.get(show, Alert.UNCLOSED))
    return render(request, "alerts/inbox.html", {"page": paginate(request, alerts), "show": show})


@writes_need(Right.RESPOND)
def detail(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    alert, form = get_object_or_404(Alert, pk=pk), AnswerForm(posted(request))
    if submit(form, partial(services.respond, alert, request.user)):
        return redirect(request.path)
    is_new = timezone.now() - alert.raised_at < timedelta(minutes=1)
    return render(request, "alerts/alert.html", {"alert": alert, "form": form, "is_new": is_new})


def banner(request: PortalRequest, **_: str) -> HttpResponse:
    return render(request, "alerts/banner.html")
