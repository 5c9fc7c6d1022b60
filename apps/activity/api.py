"""The API for spans, the chart, totals and their exports."""

from typing import Any

from django.db.models import QuerySet
from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework.decorators import action
from rest_framework.mixins import (
    CreateModelMixin,
    ListModelMixin,
    RetrieveModelMixin,
    UpdateModelMixin,
)
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.accounts.access import Right, writes_need
from apps.activity import counting, exports, serializers, services, timeline, totals
from apps.activity.serializers import SpanQuery, SpanSerializer, ViewQuery
from apps.crews import privacy
from apps.projects.viewsets import TenantViewSet
from apps.recordings import decisions
from apps.recordings.models import Span, of_recordings
from apps.web.api import validated
from apps.web.streaming import spreadsheet

_CSV = {(200, "text/csv"): OpenApiTypes.STR}


@writes_need(Right.DECIDE)
@extend_schema_view(list=extend_schema(parameters=[SpanQuery]))
class Spans(ListModelMixin, RetrieveModelMixin, CreateModelMixin, UpdateModelMixin, TenantViewSet):
    """POST adds a span, and PATCH relabels or trims one."""

    queryset = Span.objects.none()

    def get_serializer_class(self) -> type[SpanSerializer]:
        return serializers.NewSpanSerializer if self.action == "create" else SpanSerializer

    def filter_queryset(self, queryset: QuerySet) -> QuerySet:
        wanted = queryset.filter(**(asked := validated(SpanQuery, self.request.query_params)))
        if self.action in ("list", "csv") and "recording" not in asked:
            wanted = wanted.exclude(of_recordings(is_practice=True))
        return wanted.prefetch_related("recording__project__organisation", "model")

    def paginate_queryset(self, queryset: Any) -> Any:
        if "recording" not in (wanted := validated(SpanQuery, self.request.query_params)):
            self.paginator.count = counting.count(wanted)  # type: ignore[union-attr]
        return super().paginate_queryset(queryset)

    def perform_create(self, serializer: Any) -> None:
        serializer.instance = services.add_span(self.request.user, **serializer.validated_data)

    def perform_update(self, serializer: Any) -> None:
        serializer.instance = services.decide(
            decisions.correct, serializer.instance, self.request.user, **serializer.validated_data
        )

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def confirm(self, request: Any, **_: Any) -> Response:
        return self._decide(decisions.correct)

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def reject(self, request: Any, **_: Any) -> Response:
        return self._decide(decisions.reject)

    @extend_schema(request=None, responses={200: SpanSerializer, 204: None})
    @action(["post"], detail=True)
    def undo(self, request: Any, **_: Any) -> Response:
        """Back to what the model found. A span that a person added is removed."""
        return self._decide(decisions.undo)

    @extend_schema(parameters=[SpanQuery], responses=_CSV)
    @action(["get"], detail=False)
    def csv(self, request: Any, **_: Any) -> HttpResponseBase:
        wanted = self.filter_queryset(self.get_queryset()).prefetch_related(None)
        rows = exports.span_rows(request.project, wanted)
        return spreadsheet(f"{request.project.slug}-spans.csv", rows)

    def _decide(self, decision: Any) -> Response:
        span = services.decide(decision, self.get_object(), self.request.user)
        return Response(SpanSerializer(span).data) if span else Response(status=204)


@extend_schema(parameters=[ViewQuery])
class Totals(TenantViewSet):
    queryset = Span.objects.none()
    serializer_class = serializers.DaySerializer

    def list(self, request: Any, **_: Any) -> Response:
        """Seconds of each activity on each local day that the range touches."""
        days = self.paginate_queryset(totals.by_day(ViewQuery.read(request.query_params)))
        return self.get_paginated_response(self.get_serializer(days, many=True).data)

    @extend_schema(responses=_CSV)
    @action(["get"], detail=False)
    def csv(self, request: Any, **_: Any) -> HttpResponseBase:
        rows = exports.total_rows(totals.by_day(ViewQuery.read(request.query_params)))
        return spreadsheet(f"{request.project.slug}-totals.csv", rows)


class Timeline(APIView):
    @extend_schema(
        parameters=[ViewQuery, serializers.WearerQuery], responses=serializers.TimelineSerializer
    )
    def get(self, request: Any, **_: Any) -> Response:
        """What the Gantt chart draws. In a crowded row, spans that lie close are one bar."""
        view, own = ViewQuery.read(request.query_params), []
        if wearer := validated(serializers.WearerQuery, request.query_params).get("wearer"):
            own = [timeline.of_wearer(view, str(wearer), privacy.spans_of(request, wearer))]
        return Response(timeline.build(request.project, view, own).plain())
