"""How the web process bears a crowd, and a database, store or disk that has failed."""

import sys
import threading
from collections.abc import Callable

from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views.defaults import server_error

from apps.files.errors import outage

AT_ONCE = 16


def few_at_once(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[..., HttpResponse]:
    """Each request has a thread and a connection, and PostgreSQL has only so many of those."""
    places = threading.Semaphore(AT_ONCE)

    def middleware(request: HttpRequest) -> HttpResponse:
        if connection.vendor != "postgresql":
            return respond(request)
        with places:
            response = respond(request)
            if not connection.in_atomic_block:
                connection.close()
            return response

    return middleware


def failed(request: HttpRequest) -> HttpResponse:
    """503 tells a browser or a device to send the same again."""
    if not (cause := outage(sys.exception())):
        return server_error(request)
    response = (
        JsonResponse({"detail": f"{cause} Try again shortly."})
        if request.path.startswith("/api/")
        else HttpResponse(render_to_string("503.html", {"cause": cause}))
    )
    response.status_code, response["Retry-After"] = 503, "5"
    return response
