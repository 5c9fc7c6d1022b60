"""What a load balancer and a monitor ask. They need no login, and show no tenant's data."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST

from apps.accounts.models import Organisation
from apps.operations import metrics


@require_safe
def is_alive(request: HttpRequest) -> HttpResponse:
    return HttpResponse("ok\n", content_type="text/plain")


@require_safe
def is_ready(request: HttpRequest) -> HttpResponse:
    """Alerts go on without Redis or the store, so only the database counts."""
    Organisation.objects.exists()
    return is_alive(request)


@require_safe
def scrape(request: HttpRequest) -> HttpResponse:
    given, token = request.headers.get("Authorization", ""), settings.METRICS_TOKEN
    if not (token and constant_time_compare(given, f"Bearer {token}")):
        refusal = "Send SITEPORTAL_METRICS_TOKEN as a bearer token.\n"
        return HttpResponse(refusal, "text/plain", 401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(metrics.text(), CONTENT_TYPE_LATEST)


def first(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[..., HttpResponse]:
    """A middleware. These are asked by address and over plain HTTP, which the rest would refuse."""
    return lambda request: _VIEWS.get(request.path, respond)(request)


_VIEWS: dict[str, Callable[..., HttpResponse]] = {
    "/livez": is_alive,
    "/healthz": is_ready,
    "/metrics": scrape,
}
