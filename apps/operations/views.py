"""The health page, an organisation's limits, and its data as a whole."""

from functools import partial

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from apps.accounts.access import Right, only
from apps.accounts.models import Organisation
from apps.jobs import processes
from apps.operations import checks, metrics, tenants
from apps.projects.gate import PortalRequest
from apps.recordings import quotas
from apps.web.forms import posted, submit

LimitsForm = forms.modelform_factory(Organisation, fields=tenants.LIMITS)


class EraseForm(forms.Form):
    name = forms.CharField(label="To confirm, type the organisation's name", max_length=100)


@only(Right.OPERATE)
def health(request: PortalRequest) -> HttpResponse:
    context = {
        "checked": checks.examine().items(),
        "processes": processes.alive().order_by("role", "pk"),
        "queues": metrics.queues().items(),
    }
    return render(request, "operations/health.html", context)


@only(Right.OPERATE)
def limits(request: PortalRequest, pk: int) -> HttpResponse:
    organisation = get_object_or_404(Organisation, pk=pk)
    form = LimitsForm(posted(request), initial=forms.model_to_dict(organisation))
    if submit(form, partial(tenants.set_limits, organisation, request.user)):
        messages.success(request, "Saved.")
        return redirect(reverse("operator"))
    context = {"form": form, "organisation": organisation, "usage": quotas.usage(organisation)}
    return render(request, "operations/limits.html", context)


@only(Right.OWN)
def data(request: PortalRequest, org: str) -> HttpResponseBase:
    form = EraseForm(posted(request))
    if submit(form, partial(tenants.erase, request.organisation, request.user)):
        messages.success(request, "The organisation has been erased.")
        return redirect("projects")
    context = {
        "form": form,
        "organisation": request.organisation,
        "usage": quotas.usage(request.organisation),
    }
    return render(request, "operations/data.html", context)
