"""Rules and mutes."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.response import Response

from apps.accounts.access import Right, writes_need
from apps.alerts import kinds, mutes, routes
from apps.alerts.models import Mute, Route
from apps.projects.viewsets import TenantModelViewSet, TenantViewSet, area_key
from apps.web.api import Moment


def _list(
    child: serializers.Field, required: bool = False, **options: Any
) -> serializers.ListField:
    return serializers.ListField(child=child, max_length=200, required=required, **options)


class RouteSerializer(serializers.ModelSerializer):
    kinds = _list(serializers.ChoiceField(kinds.ROUTED))
    area = area_key()
    first = _list(
        serializers.CharField(), help_text="`supervisor`, `manager`, `owner` or `user:ID`."
    )
    then = _list(serializers.CharField())
    skips = _list(serializers.IntegerField(), help_text="The ids of channels to leave out.")

    class Meta:
        model = Route
        exclude = ["project", "position"]
        extra_kwargs = {"wait_min": {"min_value": 1, "max_value": routes.LONGEST_WAIT_MIN}}


class Routes(TenantModelViewSet):
    """In order: the first that matches an alert decides. A new one goes on top."""

    queryset = Route.objects.none()
    serializer_class = RouteSerializer

    def perform_create(self, serializer: Any) -> None:
        serializer.instance = Route(project=self.request.project)
        self.perform_update(serializer)

    def perform_update(self, serializer: Any) -> None:
        routes.save(serializer.instance, self.request.user, **serializer.validated_data)

    def perform_destroy(self, instance: Any) -> None:
        routes.delete(instance, self.request.user)

    @extend_schema(request=None, responses={204: None})
    @action(["post"], detail=True)
    def up(self, request: Any, **_: Any) -> Response:
        routes.move_up(self.get_object(), request.user)
        return Response(status=204)


class MuteSerializer(serializers.ModelSerializer):
    kinds = _list(serializers.ChoiceField(kinds.ROUTED), required=True, min_length=1)
    area = area_key()
    start = Moment(source="start_ts", read_only=True)
    end = Moment(source="end_ts")

    class Meta:
        model = Mute
        exclude = ["project", "start_ts", "end_ts"]
        read_only_fields = ["about", "by"]


@writes_need(Right.GUARD)
class Mutes(mixins.CreateModelMixin, mixins.ListModelMixin, TenantViewSet):
    queryset = Mute.objects.none()
    serializer_class = MuteSerializer

    def perform_create(self, serializer: Any) -> None:
        project, actor = self.request.project, self.request.user
        serializer.instance = mutes.create(project, actor, **serializer.validated_data)

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def end(self, request: Any, **_: Any) -> Response:
        return Response(MuteSerializer(mutes.end(self.get_object(), request.user)).data)
