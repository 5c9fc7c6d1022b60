from typing import Any

from django.http import Http404
from django.http.response import HttpResponseBase
from django_filters import rest_framework as filters
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.response import Response

from apps.accounts.access import Right, writes_need
from apps.alerts import services
from apps.alerts.models import Alert
from apps.projects.viewsets import TenantViewSet
from apps.web import streaming
from apps.web.api import Moment, validated


class AlertSerializer(serializers.ModelSerializer):
    start = Moment(source="start_ts")
    end = Moment(source="end_ts")
    still = serializers.CharField(read_only=True, help_text="The path of its marked picture.")
    clip = serializers.CharField(read_only=True, help_text="The path of its H.264 clip.")
    frames = serializers.CharField(read_only=True, help_text="Once marked wrong: a ZIP's path.")

    class Meta:
        model = Alert
        exclude = ["project", "start_ts", "end_ts", "has_still", "has_frames"]


class AnswerSerializer(serializers.Serializer):
    state = serializers.ChoiceField([state.value for state in Alert.ANSWERS])
    note = serializers.CharField(max_length=2000, allow_blank=True, default="")


class AlertFilter(filters.FilterSet):
    state = filters.MultipleChoiceFilter(choices=Alert.State.choices, distinct=False)
    is_alarm = filters.BooleanFilter()
    kind = filters.CharFilter()
    subject = filters.CharFilter()


@writes_need(Right.RESPOND)
class Alerts(ListModelMixin, RetrieveModelMixin, TenantViewSet):
    queryset = Alert.objects.none()
    related = ("project__organisation",)
    serializer_class = AlertSerializer
    filterset_class = AlertFilter

    @extend_schema(request=AnswerSerializer)
    @action(["post"], detail=True)
    def answer(self, request: Any, **_: Any) -> Response:
        """Acknowledge it, resolve it or mark it wrong."""
        alert = self.get_object()
        services.respond(alert, request.user, **validated(AnswerSerializer, request.data))
        return Response(AlertSerializer(alert).data)

    @extend_schema(responses={(200, "image/jpeg"): OpenApiTypes.BINARY})
    @action(["get"], detail=True)
    def still(self, request: Any, **_: Any) -> HttpResponseBase:
        """The picture that raised it, with the zone, the boxes and the point on the ground."""
        return self._evidence("still", "image/jpeg")

    @extend_schema(responses={(200, "video/mp4"): OpenApiTypes.BINARY})
    @action(["get"], detail=True)
    def clip(self, request: Any, **_: Any) -> HttpResponseBase:
        """From 10 s before it was raised. Takes a Range header."""
        return self._evidence("clip", "video/mp4")

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    @action(["get"], detail=True)
    def frames(self, request: Any, **_: Any) -> HttpResponseBase:
        """Of an alert marked wrong: what the model was shown, and the boxes that it found."""
        return self._evidence("frames", "application/zip")

    def _evidence(self, name: str, content_type: str) -> HttpResponseBase:
        alert = self.get_object()
        if not (getattr(alert, name) and alert.file(name).exists()):
            raise Http404
        return streaming.file(self.request, alert.file(name), content_type)
