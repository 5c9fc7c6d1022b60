"""Tells DRF who the gate has let in."""

from typing import Any

from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.request import Request


class BearerAuthentication(BaseAuthentication):
    """Passes on a token that the gate has checked. It needs no CSRF check."""

    def authenticate(self, request: Request) -> tuple[Any, Any] | None:
        token = getattr(request._request, "token", None)
        return (request._request.user, token) if token else None


class CookieAuthentication(SessionAuthentication):
    def enforce_csrf(self, request: Request) -> None:
        """On Django's own request: DRF's would try to parse a body that is a file."""
        super().enforce_csrf(request._request)  # type: ignore[arg-type]
