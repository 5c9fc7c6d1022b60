from typing import Any

from django.http import Http404
from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.response import Response

from apps.accounts.access import Right, writes_need
from apps.alerts import drills, kinds, services
from apps.alerts.filters import AlertFilter
from apps.alerts.kinds import Severity
from apps.alerts.models import Alert, Entry
from apps.projects.viewsets import TenantViewSet, area_key
from apps.web import streaming
from apps.web.api import Moment, validated


class AlertSerializer(serializers.ModelSerializer):
    start = Moment(source="start_ts")
    end = Moment(source="end_ts")
    severity = serializers.ChoiceField(Severity.choices, read_only=True)
    still = serializers.CharField(read_only=True, help_text="The path of its marked picture.")
    clip = serializers.CharField(read_only=True, help_text="The path of its H.264 clip.")
    frames = serializers.CharField(read_only=True, help_text="Once marked wrong: a ZIP's path.")

    class Meta:
        model = Alert
        exclude = [
            *("project", "start_ts", "end_ts", "has_still", "has_frames"),
            *("step", "chain", "called_ts", "due_ts"),
        ]

    def to_representation(self, instance: Alert) -> dict[str, Any]:
        shown, request = super().to_representation(instance), self.context.get("request")
        if not instance.person or (request and Right.RESPOND in request.rights):
            return shown
        return shown | dict.fromkeys(("person", "source", "subject"), "")


class AnswerSerializer(serializers.Serializer):
    state = serializers.ChoiceField([state.value for state in Alert.ANSWERS])
    note = serializers.CharField(max_length=2000, allow_blank=True, default="")


class ManyAnswersSerializer(AnswerSerializer):
    ids = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=2**62),
        max_length=services.MOST_AT_ONCE,
    )


class AnsweredSerializer(serializers.Serializer):
    ids = serializers.ListField(child=serializers.IntegerField(), help_text="Those it changed.")


class EntrySerializer(serializers.ModelSerializer):
    at = Moment(source="at_ts")

    class Meta:
        model = Entry
        fields = ["at", "what", "by", "note"]


class DrillSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(kinds.ROUTED, default="digging", help_text="Whose chain to try.")
    area = area_key()


class DrillAnswerSerializer(serializers.Serializer):
    name = serializers.CharField()
    after_s = serializers.FloatField(allow_null=True, help_text="Null if they have not answered.")
    how = serializers.CharField()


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
        return Response(self.get_serializer(alert).data)

    @extend_schema(
        operation_id="alerts_answer_many",
        request=ManyAnswersSerializer,
        responses=AnsweredSerializer,
    )
    @action(["post"], detail=False, url_path="answer")
    def answer_many(self, request: Any, **_: Any) -> Response:
        """Any that somebody else has answered first are left as they are."""
        fields = validated(ManyAnswersSerializer, request.data)
        return Response({"ids": services.respond_to_many(actor=request.user, **fields)})

    @extend_schema(responses=EntrySerializer(many=True))
    @action(["get"], detail=True, filterset_class=None)
    def history(self, request: Any, **_: Any) -> Response:
        """Who was told, who answered, when and why."""
        page = self.paginate_queryset(self.get_object().history.all())
        return self.get_paginated_response(EntrySerializer(page, many=True).data)

    @extend_schema(request=DrillSerializer, responses={201: AlertSerializer})
    @action(["post"], detail=False)
    def drill(self, request: Any, **_: Any) -> Response:
        """Raise a practice alarm, which goes through every step of a real one's chain."""
        fields = validated(DrillSerializer, request.data)
        return Response(
            AlertSerializer(drills.start(request.project, request.user, **fields)).data, 201
        )

    @extend_schema(responses=DrillAnswerSerializer(many=True))
    @action(["get"], detail=True, filterset_class=None, pagination_class=None)
    def answers(self, request: Any, **_: Any) -> Response:
        """Everybody on its chain, and how soon each answered: a drill's report."""
        return Response(DrillAnswerSerializer(drills.report(self.get_object()), many=True).data)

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
        if not getattr(alert, name):
            raise Http404
        return streaming.file(self.request, alert.file(name), content_type)
