from typing import Any

from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.response import Response

from apps.accounts.access import Right, writes_need
from apps.alerts import services
from apps.alerts.models import Alert
from apps.projects.viewsets import TenantViewSet
from apps.web.api import Moment, validated


class AlertSerializer(serializers.ModelSerializer):
    start = Moment(source="start_ts")
    end = Moment(source="end_ts")

    class Meta:
        model = Alert
        exclude = ["project", "start_ts", "end_ts"]


class AnswerSerializer(serializers.Serializer):
    state = serializers.ChoiceField([state.value for state in Alert.ANSWERS])
    note = serializers.CharField(max_length=2000, allow_blank=True, default="")


class AlertFilter(filters.FilterSet):
    state = filters.MultipleChoiceFilter(choices=Alert.State.choices, distinct=False)
    is_alarm = filters.BooleanFilter()


@writes_need(Right.RESPOND)
class Alerts(ListModelMixin, RetrieveModelMixin, TenantViewSet):
    queryset = Alert.objects.none()
    serializer_class = AlertSerializer
    filterset_class = AlertFilter

    @extend_schema(request=AnswerSerializer)
    @action(["post"], detail=True)
    def answer(self, request: Any, **_: Any) -> Response:
        """Acknowledge it, resolve it or mark it wrong."""
        alert = self.get_object()
        services.respond(alert, request.user, **validated(AnswerSerializer, request.data))
        return Response(AlertSerializer(alert).data)
