"""The base of the API views that live inside a tenant."""

from typing import Any

from django.db.models import Q, QuerySet
from rest_framework import serializers, viewsets

from apps.projects.models import Area
from apps.web.api import AnyAccept


class TenantViewSet(viewsets.GenericViewSet):
    """Give `queryset` as `Model.objects.none()`: each request gets the rows in its own scope."""

    request: Any  # DRF's wrapper round a PortalRequest
    content_negotiation_class = AnyAccept
    related: tuple[str, ...] = ()

    def get_queryset(self) -> QuerySet:
        assert self.queryset is not None
        rows = self.queryset.model.objects
        if getattr(self, "swagger_fake_view", False):
            return rows.none()
        return rows.select_related(*self.related) if self.related else rows.all()


class TenantModelViewSet(viewsets.ModelViewSet, TenantViewSet):
    """List, read, add, change and remove."""


class TenantKey(serializers.PrimaryKeyRelatedField):
    """The id of a row in the scope of the request."""

    def __init__(self, model: Any, where: Q | None = None, **kwargs: Any) -> None:
        key = serializers.IntegerField(min_value=1, max_value=2**62)
        super().__init__(queryset=model.objects.none(), pk_field=key, **kwargs)
        self.model, self.where = model, where or Q()

    def get_queryset(self) -> QuerySet:
        return self.model.objects.filter(self.where)


def area_key() -> TenantKey:
    return TenantKey(Area, allow_null=True, required=False, help_text="Null for the whole site.")
