"""The API for the plan."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.activity.serializers import ViewQuery
from apps.plans import comparing, importing, services
from apps.plans.models import Task
from apps.plans.observed import Observed
from apps.projects.models import may_meet
from apps.projects.viewsets import TenantModelViewSet, area_key
from apps.web.api import Moment, content, validated


class TaskSerializer(serializers.ModelSerializer):
    area = area_key()
    activities = serializers.ListField(
        child=serializers.CharField(max_length=100), max_length=100, required=False
    )
    start = Moment(source="start_ts")
    end = Moment(source="end_ts")

    class Meta:
        model = Task
        fields = ["id", "name", "area", "activities", "start", "end"]


class ImportQuery(serializers.Serializer):
    day_first = serializers.BooleanField(
        allow_null=True, default=None, help_text="Needed only if its dates can be read both ways."
    )
    removes = serializers.BooleanField(default=False, help_text="Imported tasks that it lacks.")


class ProgressSerializer(serializers.Serializer):
    task = TaskSerializer()
    state = serializers.ChoiceField(comparing.State.choices)
    state_label = serializers.CharField(source="state.label")
    has_slipped = serializers.BooleanField()
    says = serializers.CharField()
    due_s = serializers.FloatField(help_text="Its working time so far.")
    observed_s = serializers.FloatField(help_text="Of that time.")
    work_s = serializers.FloatField()
    late_s = serializers.FloatField()
    over_s = serializers.FloatField()


class UnplannedSerializer(serializers.Serializer):
    area = serializers.IntegerField(allow_null=True)
    label = serializers.CharField()  # type: ignore[assignment]
    work_s = serializers.FloatField()
    stretches = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField()),
        help_text="Each a start and an end, in Unix seconds. Those that lie close are joined.",
    )


class ComparisonSerializer(serializers.Serializer):
    tasks = ProgressSerializer(many=True)
    left_out = serializers.IntegerField(help_text=f"Tasks past the first {comparing.MOST_JUDGED}.")
    unplanned = UnplannedSerializer(many=True)


class Tasks(TenantModelViewSet):
    queryset = Task.objects.none()
    serializer_class = TaskSerializer

    def perform_create(self, serializer: Any) -> None:
        serializer.instance = Task(project=self.request.project)
        self.perform_update(serializer)

    def perform_update(self, serializer: Any) -> None:
        services.save(serializer.instance, self.request.user, **serializer.validated_data)

    def perform_destroy(self, instance: Any) -> None:
        services.delete(instance, self.request.user)

    @extend_schema(
        request={"application/octet-stream": OpenApiTypes.BINARY},
        parameters=[ImportQuery],
        responses=OpenApiTypes.OBJECT,
    )
    @action(["post"], detail=False)
    def schedule(self, request: Any, **_: Any) -> Response:
        """The body is a CSV file, an Excel workbook or MS Project's XML."""
        query, rows = (
            validated(ImportQuery, request.query_params.dict()),
            importing.rows_in(content(request)),
        )
        return Response(importing.take(request.project, request.user, rows, **query))


class Comparison(APIView):
    @extend_schema(parameters=[ViewQuery], responses=ComparisonSerializer)
    def get(self, request: Any, **_: Any) -> Response:
        """The tasks of that time against what was observed, and the work that no task has."""
        view = ViewQuery.read(request.query_params)
        observed = Observed(request.project, view.start_ts, view.end_ts)
        every, left_out = comparing.planned(observed)
        tasks = [
            x
            for x in every
            if view.label in ("", *x.task.activities) and may_meet(x.task.area_id, view.area)
        ]
        unplanned = [
            each
            for each in comparing.unplanned(observed)
            if view.label in ("", each.label) and view.area in (None, each.area)
        ]
        found = {"tasks": tasks, "left_out": left_out, "unplanned": unplanned}
        return Response(ComparisonSerializer(found).data)
