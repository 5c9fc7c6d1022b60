"""The base of the API views that live inside a tenant."""

from collections.abc import Callable
from typing import Any

from django.db.models import Q, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.response import Response

from apps.accounts.models import User
from apps.projects.models import Area, people
from apps.web.api import validated


class TenantViewSet(viewsets.GenericViewSet):
    """Give `queryset` as `Model.objects.none()`: each request gets the rows in its own scope."""

    request: Any  # DRF's wrapper round a PortalRequest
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


def area_key(**options: Any) -> TenantKey:
    about = "Null for the whole site."
    return TenantKey(Area, allow_null=True, required=False, help_text=about, **options)


class PersonKey(serializers.SlugRelatedField):
    def __init__(self, **options: Any) -> None:
        about = "The email address of somebody in the project."
        super().__init__("email", queryset=User.objects.none(), help_text=about, **options)

    def get_queryset(self) -> QuerySet:
        return people()


def step(
    name: str, service: Callable[..., Any], given: type[serializers.Serializer] | None, about: str
) -> Any:
    """A POST on one row that calls a service, and answers with the row that this returns."""

    def view(self: TenantViewSet, request: Any, **_: Any) -> Response:
        found = self.get_object()
        changed = service(found, request.user, **(validated(given, request.data) if given else {}))
        return Response(self.get_serializer(self.get_queryset().get(pk=changed.pk)).data)

    view.__name__, view.__doc__ = name, about
    return extend_schema(request=given)(action(["post"], detail=True)(view))
