"""What every API view shares."""

import re
from datetime import datetime
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.core.paginator import Paginator
from rest_framework import serializers
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.routers import SimpleRouter

from apps.web.forms import paginator
from apps.web.times import checked_ts, iso, local, readings

_UNIX_SECONDS = re.compile(r"[0-9]{1,10}(\.[0-9]+)?")


class Pages(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000
    count: int | None = None  # a view sets it if it knows a quicker way than the database's

    def django_paginator_class(self, rows: Any, size: int) -> Paginator:  # type: ignore[override]
        return paginator(rows, size, self.count)


class Moment(serializers.DateTimeField):
    """Reads ISO 8601, in the project's zone if it has no offset, or Unix seconds."""

    earliest_year = 2000

    def to_internal_value(self, value: Any) -> float:  # type: ignore[override]
        if _UNIX_SECONDS.fullmatch(str(value)):
            return checked_ts(local(float(value)), self.earliest_year)
        # An offset's plus sign turns into a space in a query that was not escaped.
        text = re.sub(r"(:\d\d(?:\.\d+)?) (\d\d:?\d\d)$", r"\1+\2", str(value))
        return checked_ts(super().to_internal_value(text), self.earliest_year)

    def enforce_timezone(self, value: datetime) -> datetime:
        if value.tzinfo is None and value.year >= 2000 and len(readings(value)) > 1:
            raise serializers.ValidationError(
                "The clocks showed this time twice that night. Add its UTC offset, or leave it out."
            )
        return super().enforce_timezone(value)

    def to_representation(self, value: Any) -> str:
        return iso(value)


def content(request: Request) -> bytes:
    """Unlike `request.body`, not kept on a request that may wait long to be garbage-collected."""
    read = request._request.read(settings.CHUNK_BYTES + 1)
    if len(read) > settings.CHUNK_BYTES:
        raise RequestDataTooBig
    return read


def validated(serializer: type[serializers.Serializer], data: Any) -> dict[str, Any]:
    given = serializer(data=data)
    given.is_valid(raise_exception=True)
    return dict(given.validated_data)


def routes(family: str = "api", /, **viewsets: Any) -> list[Any]:
    """Routes named `<family>-<prefix>-list`, `<family>-<prefix>-detail` and so on."""
    router = SimpleRouter(use_regex_path=False)
    for prefix, viewset in viewsets.items():
        viewset.lookup_value_converter = "int"
        router.register(prefix, viewset, basename=f"{family}-{prefix}")
    return router.urls
