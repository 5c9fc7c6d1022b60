"""HSTS holds for every port of a name, so on localhost it would break other programs."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse


def no_hsts_on_localhost(
    respond: Callable[[HttpRequest], HttpResponse],
) -> Callable[..., HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = respond(request)
        if request.headers.get("Host", "").partition(":")[0] == "localhost":
            del response["Strict-Transport-Security"]
        return response

    return middleware
