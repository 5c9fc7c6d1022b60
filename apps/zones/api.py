from typing import Any

from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from apps.accounts.access import Right, writes_need
from apps.cameras.models import Camera
from apps.projects.viewsets import TenantKey, TenantModelViewSet
from apps.web.filters import IntegerFilter
from apps.zones import services
from apps.zones.models import Zone


@extend_schema_field({"type": "array", "items": {"type": "array", "items": {"type": "number"}}})
class Outline(serializers.JSONField):
    """The service checks it, and gives the reason."""


class ZoneSerializer(serializers.ModelSerializer):
    camera = TenantKey(Camera)
    outline = Outline(help_text="Corners, as [x, y] in fractions of the picture.")
    is_unwatched = serializers.BooleanField(source="camera.is_unwatched", read_only=True)

    class Meta:
        model = Zone
        fields = ["id", "camera", "name", "outline", "sensitivity", "is_unwatched"]


class ZoneFilter(filters.FilterSet):
    camera = IntegerFilter()


@writes_need(Right.GUARD)
class Zones(TenantModelViewSet):
    queryset = Zone.objects.none()
    related = ("camera",)
    serializer_class = ZoneSerializer
    filterset_class = ZoneFilter

    def perform_create(self, serializer: Any) -> None:
        serializer.instance = services.create(self.request.user, **serializer.validated_data)

    def perform_update(self, serializer: Any) -> None:
        services.update(serializer.instance, self.request.user, **serializer.validated_data)

    def perform_destroy(self, instance: Any) -> None:
        services.delete(instance, self.request.user)
