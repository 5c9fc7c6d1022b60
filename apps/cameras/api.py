import json
from typing import Any

from django.http import Http404, HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.response import Response

from apps.accounts.access import Right, writes_need
from apps.cameras import services, snapshots
from apps.cameras.models import Camera
from apps.projects.viewsets import TenantModelViewSet, TenantViewSet, area_key
from apps.web.api import Moment


def _secret(**options: Any) -> serializers.CharField:
    return serializers.CharField(write_only=True, required=False, allow_blank=True, **options)


class CameraSerializer(serializers.ModelSerializer):
    area = area_key()
    address = _secret(max_length=1000, help_text="RTSP or MJPEG. Leave it out for uploaded video.")
    user = _secret(max_length=100)
    password = _secret(max_length=100, trim_whitespace=False)
    host = serializers.CharField(source="address", read_only=True)
    state = serializers.ChoiceField(Camera.State.choices, read_only=True)
    is_unwatched = serializers.BooleanField(read_only=True)
    why_unwatched = serializers.CharField(read_only=True)
    last_seen = Moment(source="seen_ts", read_only=True, allow_null=True)

    class Meta:
        model = Camera
        read_only_fields = ["lag_s"]
        fields = [
            *("id", "name", "area", "address", "user", "password", "host", "is_paused"),
            *("state", "is_unwatched", "why_unwatched", "last_seen", "lag_s"),
        ]


class Cameras(TenantModelViewSet):
    """An address is tried before it is stored. If it gives no picture, the 400 says why."""

    queryset = Camera.objects.none()
    serializer_class = CameraSerializer

    def perform_create(self, serializer: Any) -> None:
        request, fields = self.request, serializer.validated_data
        is_paused = fields.pop("is_paused", False)
        serializer.instance = services.create(request.project, request.user, **fields)
        if is_paused:
            services.update(serializer.instance, request.user, is_paused=True)

    def perform_update(self, serializer: Any) -> None:
        services.update(serializer.instance, self.request.user, **serializer.validated_data)

    def perform_destroy(self, instance: Any) -> None:
        services.delete(instance, self.request.user)

    @extend_schema(responses={(200, "image/jpeg"): OpenApiTypes.BINARY})
    @action(["get"], detail=True)
    def picture(self, request: Any, **_: Any) -> HttpResponse:
        """The latest. The header `Seen` holds JSON: `taken_ts`, `age_s` and `boxes`."""
        try:
            jpeg, seen = snapshots.latest(self.get_object())
        except FileNotFoundError:
            raise Http404 from None
        return HttpResponse(jpeg, content_type="image/jpeg", headers={"Seen": json.dumps(seen)})


@writes_need(Right.GUARD)
class Views(TenantViewSet):
    queryset = Camera.objects.none()
    serializer_class = CameraSerializer

    @extend_schema(request=None)
    def confirm(self, request: Any, **_: Any) -> Response:
        """After a camera has moved: its zones fit the picture that it shows now."""
        services.confirm_view(self.get_object(), request.user)
        return Response(CameraSerializer(self.get_object()).data)
