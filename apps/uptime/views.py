"""The operator's page about staying up."""

import time

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from apps.accounts.access import Right, only
from apps.alerts.transports.http import UrlField
from apps.projects.gate import PortalRequest
from apps.uptime import downtime, heartbeat
from apps.uptime.models import Portal
from apps.web.forms import posted, submit


class HeartbeatForm(forms.Form):
    url = UrlField(
        label="Address to call",
        required=False,
        help_text="From a monitor such as Healthchecks or Uptime Kuma. Save it empty to stop.",
    )


@only(Right.OPERATE)
def uptime(request: PortalRequest) -> HttpResponse:
    form = HeartbeatForm(posted(request))
    if submit(form, heartbeat.aim):
        messages.success(request, "It answered." if form.cleaned_data["url"] else "It has stopped.")
        return redirect(request.path)
    is_watching = downtime.watchers(time.time()).exists()
    context = {"form": form, "portal": Portal.one(), "is_watching": is_watching}
    return render(request, "uptime/uptime.html", context)
