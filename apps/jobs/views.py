from functools import partial

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from apps.jobs import services
from apps.jobs.models import Job
from apps.projects.gate import PortalRequest
from apps.web.forms import act


@require_POST
def cancel(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk)
    return act(request, partial(services.cancel, job, request.user), "Cancelled.")


@require_POST
def retry(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk)
    return act(request, partial(services.retry, job, request.user), "Trying again.")
