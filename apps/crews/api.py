"""The API for wearers, their files and streams, and crews' totals."""

import json
from datetime import date
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Max, QuerySet
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.mixins import DestroyModelMixin, ListModelMixin, RetrieveModelMixin
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.accounts.access import Access, Right, only
from apps.crews import exports, privacy, pushes, serializers, services, streaming, totals
from apps.crews.models import Slot, Wearer, Wearing
from apps.projects.services import audit
from apps.projects.viewsets import TenantModelViewSet, TenantViewSet
from apps.recordings.api import Uploads
from apps.recordings.models import MOTION, personal
from apps.recordings.serializers import StretchQuery
from apps.web import streaming as replies
from apps.web import times
from apps.web.api import content, validated

_SHOWN_IN_THE_APP = 499  # Sensor Logger shows the text of such a reply to its wearer


def days_asked(query: Any, last_ts: float | None = None) -> dict[str, date]:
    last_ts = last_ts or Slot.objects.aggregate(ts=Max("start_ts"))["ts"]
    asked = serializers.DaysQuery(
        data=query, context={"last": last_ts and times.local(last_ts).date()}
    )
    asked.is_valid(raise_exception=True)
    return dict(asked.validated_data)


@Access(Right.WEARERS, Right.MANAGE)
class Wearers(TenantModelViewSet):
    """DELETE erases all that is held about them."""

    queryset = Wearer.objects.none()
    serializer_class = serializers.WearerSerializer

    def perform_create(self, serializer: Any) -> None:
        request = self.request
        serializer.instance = services.enrol(
            request.project, request.user, **serializer.validated_data
        )

    def perform_update(self, serializer: Any) -> None:
        services.update(serializer.instance, self.request.user, **serializer.validated_data)

    def perform_destroy(self, instance: Any) -> None:
        services.erase(instance, self.request.user)

    @extend_schema(request=None)
    @action(["post", "delete"], detail=True)
    def token(self, request: Any, **_: Any) -> Response:
        """POST replaces their device's token. DELETE revokes it."""
        wearer = self.get_object()
        if request.method == "DELETE":
            services.revoke_token(wearer, request.user)
            return Response(status=204)
        wearer.secret = services.issue_token(wearer, request.user)
        return Response(self.get_serializer(wearer).data)

    @extend_schema(parameters=[StretchQuery], responses=serializers.WearerSpanSerializer(many=True))
    @action(["get"], detail=True)
    def spans(self, request: Any, **_: Any) -> Response:
        """With the right, all of theirs; otherwise those of your own files. It is logged."""
        asked = validated(StretchQuery, request.query_params)
        found = privacy.spans_of(request, self.get_object())
        found = found.filter(end_ts__gt=asked.get("start", 0), start_ts__lt=asked.get("end", 1e12))
        page = self.paginate_queryset(found.prefetch_related("model"))
        return self.get_paginated_response(serializers.WearerSpanSerializer(page, many=True).data)


@only(Right.PERSONAL)
class Export(TenantViewSet):
    queryset = Wearer.objects.none()

    @extend_schema(
        operation_id="wearer_export", responses={(200, "application/zip"): OpenApiTypes.BINARY}
    )
    def retrieve(self, request: Any, **_: Any) -> HttpResponseBase:
        """All that is held about one person."""
        wearer = self.get_object()
        files = exports.everything(wearer, privacy.spans_of(request, wearer))
        audit(request.project, request.user, "exported a wearer's data", wearer.pseudonym)
        return replies.archive(f"{wearer}.zip", files)


@only(Right.MANAGE)
class WearableUploads(Uploads):
    serializer_class = serializers.WearableUploadSerializer

    def dispatch(self, *args: Any, **kwargs: Any) -> HttpResponseBase:
        with personal():
            return super().dispatch(*args, **kwargs)

    def filter_queryset(self, queryset: QuerySet) -> QuerySet:
        own = Wearing.objects.filter(uploader=self.request.user).values("upload")
        return queryset.filter(sense=MOTION, pk__in=own)

    def perform_create(self, serializer: Any) -> None:
        request = self.request
        serializer.instance = services.begin_upload(
            request.project, request.user, **serializer.validated_data
        )


@Access(Right.WEARERS, Right.MANAGE)
class WearableFiles(ListModelMixin, RetrieveModelMixin, DestroyModelMixin, TenantViewSet):
    """Your own files. With the right, everybody's, and each day that they streamed."""

    queryset = Wearing.objects.none()
    serializer_class = serializers.WearableFileSerializer
    lookup_field, lookup_url_kwarg = "recording", "pk"

    def filter_queryset(self, queryset: QuerySet) -> QuerySet:
        return privacy.open_to(self.request)

    def perform_destroy(self, instance: Any) -> None:
        services.delete_file(instance, self.request.user)

    @extend_schema(request=serializers.CorrectionsSerializer)
    @action(["post"], detail=True)
    def confirm(self, request: Any, **_: Any) -> Response:
        """Analyse it as its `preview` says, but for these corrections."""
        given = validated(serializers.CorrectionsSerializer, request.data)
        return Response(
            self.get_serializer(services.correct(self.get_object(), request.user, **given)).data
        )


@only(Right.WEAR)
class Batches(APIView):
    takes_token_in_url = True

    @extend_schema(
        request=serializers.BatchSerializer,
        parameters=[serializers.BatchQuery],
        responses=serializers.TakenSerializer,
    )
    def post(self, request: Any, **_: Any) -> HttpResponseBase:
        """With a wearer's token. It also takes Sensor Logger's HTTP push."""
        wearer = request.actor.wearer
        wearer.project = request.project
        sent_ts = validated(serializers.BatchQuery, request.query_params).get("sent_ts")
        try:
            body = json.loads(content(request))
        except (ValueError, RecursionError) as error:
            raise ValidationError("The body must be JSON.") from error
        try:
            streaming.receive(wearer, rows := pushes.readings(body, wearer.position), sent_ts)
            if not (len(rows) or wearer.last_batch_ts) and pushes.has_only_a_phone(body):
                raise ValidationError("Nothing has come from a watch yet. Turn on Wrist Motion.")
        except ValidationError as error:
            if not pushes.is_sensor_logger(body):
                raise
            return HttpResponse(" ".join(error.messages), "text/plain", _SHOWN_IN_THE_APP)
        return Response({"samples": len(rows)})


@extend_schema(parameters=[serializers.DaysQuery])
class CrewTotals(TenantViewSet):
    queryset = Slot.objects.none()
    serializer_class = serializers.CrewDaySerializer

    def list(self, request: Any, **_: Any) -> Response:
        """Each crew's time on each day, only ever of three or more people."""
        days = self.paginate_queryset(totals.by_day(**days_asked(request.query_params)))
        return self.get_paginated_response(self.get_serializer(days, many=True).data)

    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.STR})
    @action(["get"], detail=False)
    def csv(self, request: Any, **_: Any) -> HttpResponseBase:
        rows = exports.total_rows(totals.by_day(**days_asked(request.query_params)))
        return replies.spreadsheet(f"{request.project.slug}-crews.csv", rows)


@extend_schema(request=serializers.StrainSerializer, responses=serializers.StrainSerializer)
class StrainLimit(APIView):
    def get(self, request: Any, **_: Any) -> Response:
        return Response(serializers.StrainSerializer(totals.strain()).data)

    def put(self, request: Any, **_: Any) -> Response:
        given = validated(serializers.StrainSerializer, request.data)
        return Response(
            serializers.StrainSerializer(
                services.set_strain(request.project, request.user, **given)
            ).data
        )
