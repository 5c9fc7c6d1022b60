"""The API for recordings of work steps. Their marks are ordinary spans."""

from typing import Any

from django.db import transaction
from django.http import Http404
from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.response import Response

from apps.accounts.access import Right, only, writes_need
from apps.inspections import services
from apps.inspections.api import serializers as shapes
from apps.inspections.models import Footage, Use
from apps.projects.viewsets import TenantViewSet
from apps.recordings import services as recordings
from apps.recordings.api import SenseUploads
from apps.recordings.models import STEPS
from apps.web import streaming
from apps.web.api import validated
from ml.pose import stored

SKELETONS_S = 30


@only(Right.DECIDE)
class FootageUploads(SenseUploads):
    """As `uploads/`, for a video, a photo or a keypoint table of work steps."""

    sense = STEPS


@writes_need(Right.DECIDE)
class Footages(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.UpdateModelMixin, TenantViewSet
):
    queryset = Footage.objects.none()
    related = ("recording__job",)
    serializer_class = shapes.FootageSerializer

    @transaction.atomic
    def perform_update(self, serializer: Any) -> None:
        found, actor, given = serializer.instance, self.request.user, serializer.validated_data
        recordings.update(found.recording, actor, **given.get("recording", {}))
        if "watched_by" in given:
            services.vouch(found, actor, given["watched_by"])

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    @action(["get"], detail=True)
    def picture(self, request: Any, **_: Any) -> HttpResponseBase:
        """The video or the photo, as browsers can show it. Takes a Range header."""
        found = self.get_object()
        shown = {"video": (found.video, "video/mp4"), "photo": (found.photo, "image/jpeg")}
        if found.kind not in shown:
            raise Http404
        return streaming.file(request, *shown[found.kind])

    @extend_schema(parameters=[shapes.SkeletonQuery], responses=OpenApiTypes.OBJECT)
    @action(["get"], detail=True)
    def skeletons(self, request: Any, **_: Any) -> Response:
        """30 s of the worker's 18 joints, in a picture of at most 960 pixels. Unseen is null."""
        found = self.get_object()
        from_s = validated(shapes.SkeletonQuery, request.query_params)["from_s"]
        if not found.skeletons.exists():
            return Response({"times_s": [], "joints": []})
        poses = found.poses(from_s + SKELETONS_S, from_s)
        return Response(
            {
                "times_s": poses.times_s.round(3).tolist(),
                "joints": list(map(stored.seen, poses.joints)),
            }
        )


@writes_need(Right.DECIDE)
class Uses(mixins.UpdateModelMixin, mixins.DestroyModelMixin, TenantViewSet):
    """A recording's place in an inspection."""

    queryset = Use.objects.none()
    serializer_class = shapes.UseSerializer

    def perform_update(self, serializer: Any) -> None:
        use = serializer.instance
        fields = {"from_s": use.from_s, "to_s": use.to_s} | serializer.validated_data
        services.trim(use, self.request.user, **fields)

    def perform_destroy(self, instance: Any) -> None:
        services.take_out(instance, self.request.user)
