"""The OpenAPI schema."""

from typing import Any

from drf_spectacular.authentication import SessionScheme
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.views import SpectacularAPIView
from rest_framework.negotiation import DefaultContentNegotiation

from apps.web.authentication import BearerAuthentication, CookieAuthentication

_REFUSALS = {
    "400": "What was sent cannot be used.",
    "401": "There is no valid token or login.",
    "403": "The caller's role does not allow it.",
    "404": "It does not exist, or is another tenant's.",
    "413": "The request is over 8 MiB.",
    "415": "The body is not JSON.",
    "429": "Too many requests. Wait for as long as Retry-After says.",
    "503": "The database, the file store or the disk has failed. Send the same again.",
}


class Schema(SpectacularAPIView):
    is_public = True
    content_negotiation_class = DefaultContentNegotiation  # YAML or JSON


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class CookieScheme(SessionScheme):
    target_class = CookieAuthentication  # type: ignore[assignment]


def with_refusals(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """What any call may be answered with, whatever its view."""
    detail = {"detail": {"description": "Why. A faulty field is also listed by its name."}}
    result["components"]["schemas"]["Refusal"] = {"type": "object", "properties": detail}
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Refusal"}}}
    result["components"]["responses"] = {
        status: {"description": text, "content": content} for status, text in _REFUSALS.items()
    }
    for operation in (each for path in result["paths"].values() for each in path.values()):
        for status in _REFUSALS:
            operation["responses"].setdefault(status, {"$ref": f"#/components/responses/{status}"})
    return result
