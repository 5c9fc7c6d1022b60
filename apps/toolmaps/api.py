"""The API for scans, their pins and their walkways."""

from collections.abc import Callable
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404
from django.http.response import HttpResponseBase
from django_filters import rest_framework as filters
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.response import Response

from apps.accounts.access import Right, only, writes_need
from apps.projects.viewsets import TenantModelViewSet, TenantViewSet, step
from apps.recordings import services as recordings
from apps.recordings.api import SenseUploads
from apps.recordings.models import TOOLS
from apps.toolmaps import exports, hazards, serializers, services
from apps.toolmaps.models import Pin, Scan, Walkway
from apps.web import streaming
from apps.web.api import validated
from apps.web.filters import IntegerFilter
from ml.errors import BadInputError


def _file(content_type: str) -> Callable[[Any], Any]:
    described = extend_schema(responses={(200, content_type): OpenApiTypes.BINARY})
    return lambda view: described(action(["get"], detail=True)(view))


@only(Right.GUARD)
class ScanUploads(SenseUploads):
    """As `uploads/`, for a scan as a ZIP or TAR, a photo, or a cloud."""

    sense = TOOLS


class ScanFilter(filters.FilterSet):
    area = IntegerFilter("recording__area")


@writes_need(Right.GUARD)
class Scans(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.UpdateModelMixin, TenantViewSet
):
    queryset = Scan.objects.none()
    related = ("recording__job",)
    serializer_class = serializers.ScanSerializer
    filterset_class = ScanFilter

    @transaction.atomic
    def perform_update(self, serializer: Any) -> None:
        scan, actor, given = serializer.instance, self.request.user, serializer.validated_data
        recordings.update(scan.recording, actor, **given.get("recording", {}))
        if given.get("up", scan.up) != scan.up:
            services.turn(scan, actor, given["up"])

    @_file("application/octet-stream")
    def cloud(self, request: Any, **_: Any) -> HttpResponseBase:
        """Thinned, in plan axes, as little-endian 32-bit floats: every x, then y, then z."""
        return streaming.file(
            request, self.get_object().file("cloud.bin"), "application/octet-stream"
        )

    @_file("image/png")
    def plan(self, request: Any, **_: Any) -> HttpResponseBase:
        """From above. It is opaque only where the floor was seen."""
        return streaming.file(request, self.get_object().file("plan.png"), "image/png")

    @_file("text/csv")
    def csv(self, request: Any, **_: Any) -> HttpResponseBase:
        scan = self._analysed()
        return streaming.spreadsheet(f"tool-map-{scan.pk}.csv", exports.table(scan))

    @_file("application/octet-stream")
    def ply(self, request: Any, **_: Any) -> HttpResponseBase:
        if not (scan := self._analysed()).to_plan:
            raise Http404
        return streaming.attachment(f"tool-map-{scan.pk}.ply", exports.ply(scan))

    @_file("application/pdf")
    def pdf(self, request: Any, **_: Any) -> HttpResponseBase:
        try:
            sheet = exports.sheet(scan := self._analysed())
        except BadInputError as error:
            raise ValidationError(str(error)) from error
        return streaming.attachment(f"tool-map-{scan.pk}.pdf", iter([sheet]), "application/pdf")

    def _analysed(self) -> Scan:
        if not (scan := self.get_object()).kind:
            raise ValidationError("It has not been analysed.")
        return scan


class OfScan(filters.FilterSet):
    scan = IntegerFilter()


@writes_need(Right.DECIDE)
class Pins(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.UpdateModelMixin, TenantViewSet
):
    queryset = Pin.objects.none()
    related = ("scan__recording", "assignee")
    serializer_class = serializers.PinSerializer
    filterset_class = OfScan

    confirm = step("confirm", services.correct, None, "It is right as it stands.")
    reject = step("reject", services.reject, None, "It is no tool.")

    @extend_schema(request=serializers.NewPinSerializer)
    def create(self, request: Any, **_: Any) -> Response:
        fields = validated(serializers.NewPinSerializer, request.data)
        return Response(
            self.get_serializer(services.add_pin(actor=request.user, **fields)).data, 201
        )

    def perform_update(self, serializer: Any) -> None:
        services.correct(serializer.instance, self.request.user, **serializer.validated_data)

    @extend_schema(request=None, responses={204: None})
    @action(["post"], detail=True)
    def undo(self, request: Any, **_: Any) -> Response:
        """Back to what the model found. A pin that a person added goes."""
        services.undo(self.get_object(), request.user)
        return Response(status=204)

    @_file("image/jpeg")
    def photo(self, request: Any, **_: Any) -> HttpResponseBase:
        return streaming.file(request, self.get_object().picture("photo"), "image/jpeg")

    @_file("image/jpeg")
    def heat(self, request: Any, **_: Any) -> HttpResponseBase:
        """A close-up with the heat map, and the outline of the pixels that placed it."""
        return streaming.file(request, self.get_object().picture("heat"), "image/jpeg")


@writes_need(Right.GUARD)
class Hazards(mixins.ListModelMixin, TenantViewSet):
    """The pins that are possible trip hazards, and are not cleared. A hazard's id is its pin's."""

    queryset = Pin.objects.none()
    related = Pins.related
    serializer_class = serializers.PinSerializer
    filterset_class = OfScan

    assign = step("assign", services.assign, serializers.AssigneeSerializer, "Who is to clear it.")
    clear = step("clear", services.clear, serializers.ClearingSerializer, "It has been dealt with.")
    reopen = step("reopen", services.reopen, None, "It has not been dealt with after all.")

    def filter_queryset(self, queryset: QuerySet) -> QuerySet:
        rows = super().filter_queryset(queryset)
        return rows & hazards.uncleared() if self.action == "list" else rows


@writes_need(Right.GUARD)
class Walkways(TenantModelViewSet):
    queryset = Walkway.objects.none()
    serializer_class = serializers.WalkwaySerializer
    filterset_class = OfScan

    def perform_create(self, serializer: Any) -> None:
        new = Walkway(project=self.request.project)
        serializer.instance = services.save_walkway(
            new, self.request.user, **serializer.validated_data
        )

    def perform_update(self, serializer: Any) -> None:
        if (
            serializer.validated_data.pop("scan", serializer.instance.scan)
            != serializer.instance.scan
        ):
            raise ValidationError({"scan": "A walkway cannot move to another scan."})
        services.save_walkway(serializer.instance, self.request.user, **serializer.validated_data)

    def perform_destroy(self, instance: Any) -> None:
        services.delete_walkway(instance, self.request.user)
