from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.response import Response

from apps.accounts.access import Right, writes_need
from apps.permits import services
from apps.permits.models import Permit, Work
from apps.projects.viewsets import TenantKey, TenantViewSet, area_key
from apps.web.api import Moment, validated
from apps.zones.models import Zone


class PermitSerializer(serializers.ModelSerializer):
    zones = serializers.ListSerializer(child=TenantKey(Zone), required=False, max_length=200)  # type: ignore[var-annotated]
    area = area_key()
    start = Moment(source="start_ts")
    end = Moment(source="end_ts")
    revoked = Moment(source="revoked_ts", read_only=True, allow_null=True)
    state = serializers.ChoiceField(Permit.State.choices, read_only=True)

    class Meta:
        model = Permit
        exclude = ["project", "start_ts", "end_ts", "revoked_ts", "is_warned"]
        read_only_fields = ["place", "entered_by", "revoked_by", "revoked_why"]


class ExtensionSerializer(serializers.Serializer):
    end = Moment(source="end_ts")


class RevocationSerializer(serializers.Serializer):
    reason = serializers.CharField(max_length=200)


class WorkSerializer(serializers.ModelSerializer):
    start = Moment(source="start_ts")
    end = Moment(source="end_ts")

    class Meta:
        model = Work
        fields = ["kind", "zone", "start", "end", "recording"]


@writes_need(Right.GUARD)
class Permits(
    mixins.CreateModelMixin, mixins.ListModelMixin, mixins.RetrieveModelMixin, TenantViewSet
):
    queryset = Permit.objects.none()
    serializer_class = PermitSerializer

    def get_queryset(self) -> Any:
        return super().get_queryset().prefetch_related("zones")

    def perform_create(self, serializer: Any) -> None:
        project, actor = self.request.project, self.request.user
        serializer.instance = services.issue(project, actor, **serializer.validated_data)

    @extend_schema(request=ExtensionSerializer)
    @action(["post"], detail=True)
    def extend(self, request: Any, **_: Any) -> Response:
        found, fields = self.get_object(), validated(ExtensionSerializer, request.data)
        return Response(PermitSerializer(services.extend(found, request.user, **fields)).data)

    @extend_schema(request=RevocationSerializer)
    @action(["post"], detail=True)
    def revoke(self, request: Any, **_: Any) -> Response:
        found, fields = self.get_object(), validated(RevocationSerializer, request.data)
        return Response(PermitSerializer(services.revoke(found, request.user, **fields)).data)

    @extend_schema(responses=WorkSerializer(many=True))
    @action(["get"], detail=True)
    def work(self, request: Any, **_: Any) -> Response:
        """What was seen under it."""
        page = self.paginate_queryset(self.get_object().work.all())
        return self.get_paginated_response(WorkSerializer(page, many=True).data)
