"""The API for method statements and elements."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.response import Response

from apps.accounts.access import Right, writes_need
from apps.inspections import elements, importing, methods
from apps.inspections.api import serializers as shapes
from apps.inspections.models import Element, Method
from apps.projects.viewsets import TenantModelViewSet
from apps.web.api import content, validated


@writes_need(Right.DECIDE)
class Methods(TenantModelViewSet):
    """Other steps make a new version."""

    queryset = Method.objects.none()
    serializer_class = shapes.MethodSerializer
    http_method_names = ["get", "head", "post", "put", "delete"]

    def perform_create(self, serializer: Any) -> None:
        serializer.instance = Method(project=self.request.project)
        self.perform_update(serializer)

    def perform_update(self, serializer: Any) -> None:
        given = serializer.validated_data
        methods.save(serializer.instance, self.request.user, given["name"], **given["latest"])

    def perform_destroy(self, instance: Any) -> None:
        methods.delete(instance, self.request.user)


@writes_need(Right.DECIDE)
class Elements(TenantModelViewSet):
    queryset = Element.objects.none()
    serializer_class = shapes.ElementSerializer

    def perform_create(self, serializer: Any) -> None:
        new = Element(project=self.request.project)
        serializer.instance = elements.save(new, self.request.user, **serializer.validated_data)

    def perform_update(self, serializer: Any) -> None:
        found = serializer.instance
        fields = {"name": found.name, "area": found.area, "method": found.method}
        elements.save(found, self.request.user, **fields | serializer.validated_data)

    def perform_destroy(self, instance: Any) -> None:
        elements.delete(instance, self.request.user)

    @extend_schema(
        request={"text/csv": OpenApiTypes.BINARY},
        parameters=[shapes.ImportQuery],
        responses=OpenApiTypes.OBJECT,
    )
    @action(["post"], detail=False)
    def csv(self, request: Any, **_: Any) -> Response:
        """The body is a table with the columns element, area and method."""
        query = validated(shapes.ImportQuery, request.query_params.dict())
        return Response(
            importing.from_table(request.project, request.user, content(request), **query)
        )
