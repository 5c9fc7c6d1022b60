"""What a load balancer and a monitor ask. They need no login, and show no tenant's data."""

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST

from apps.accounts.models import Organisation
from apps.operations import metrics


@login_not_required
@require_safe
def is_alive(request: HttpRequest) -> HttpResponse:
    return HttpResponse("ok\n", content_type="text/plain")


@login_not_required
@require_safe
def is_ready(request: HttpRequest) -> HttpResponse:
    """Alerts go on without Redis or the store, so only the database counts."""
    Organisation.objects.exists()
    return is_alive(request)


@login_not_required
@require_safe
def scrape(request: HttpRequest) -> HttpResponse:
    given, token = request.headers.get("Authorization", ""), settings.METRICS_TOKEN
    if not (token and constant_time_compare(given, f"Bearer {token}")):
        refusal = "Send SITEPORTAL_METRICS_TOKEN as a bearer token.\n"
        return HttpResponse(refusal, "text/plain", 401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(metrics.text(), CONTENT_TYPE_LATEST)
