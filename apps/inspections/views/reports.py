"""Checking a PDF, and the settings of reports and of the model."""

import base64
from functools import partial

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import Right, only
from apps.inspections import forms
from apps.inspections.models import Report
from apps.inspections.reports import certificates, export, letterhead
from apps.jobs import services as jobs
from apps.projects.gate import PortalRequest
from apps.web.forms import act, posted, submit


@only(Right.READ)
def check(request: PortalRequest, **_: str) -> HttpResponse:
    form = forms.CheckForm(posted(request), request.FILES or None)
    report = submit(form, export.matching)
    context = {
        "form": form,
        "report": report,
        "newest": report and report.inspection.reports.first(),
    }
    return render(request, "inspections/check.html", context)


@only(Right.DECIDE)
@require_POST
def print_again(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    job = get_object_or_404(Report.objects.exclude(job=None), pk=pk).job
    assert job
    return act(request, partial(jobs.retry, job, request.user), "Trying again.")


def settings(request: PortalRequest, **_: str) -> HttpResponse:
    head, seal = letterhead.of(request.project), certificates.newest()
    form = forms.LetterheadForm(
        posted(request), request.FILES or None, initial={"client": head.client}
    )
    if not head.logo:
        del form.fields["without_logo"]
    if submit(form, partial(letterhead.save, request.project, request.user)):
        return redirect(request.path)
    context = {"form": form, "logo": base64.b64encode(head.logo).decode(), "certificate": seal}
    return render(request, "inspections/settings.html", context)


@only(Right.OWN)
def certificate(request: PortalRequest, org: str) -> HttpResponse:
    form = forms.CertificateForm(posted(request), request.FILES or None)
    if request.POST.get("value") == "portal":
        make = partial(certificates.use_portals, request.organisation, request.user)
        return act(request, make, "The portal has made a certificate.")
    if submit(form, partial(certificates.load, request.organisation, request.user)):
        return redirect(request.path)
    context = {"form": form, "certificate": certificates.newest()}
    return render(request, "inspections/certificate.html", context)
