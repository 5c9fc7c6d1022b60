"""Services refuse with Django's ValidationError; the API answers those with 400."""

from typing import Any

from django.core.exceptions import RequestDataTooBig, ValidationError
from rest_framework import exceptions, serializers
from rest_framework.response import Response
from rest_framework.views import exception_handler


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, RequestDataTooBig):
        return Response({"detail": "The request is too large."}, 413)
    if isinstance(error, RecursionError):
        error = exceptions.ParseError("The JSON is nested too deeply.")
    if isinstance(error, OverflowError) and "SQLite" in str(error):
        error = ValidationError("An id is too large to be that of anything.")
    if isinstance(error, ValidationError):
        fields = serializers.as_serializer_error(error)
        error = exceptions.ValidationError({"detail": " ".join(error.messages), **fields})
    return exception_handler(error, context)
