"""The API for sensors, uploads, recordings and their sound."""

import math
from dataclasses import asdict
from typing import Any

from django.db.models import Max, Min, QuerySet
from django.http import Http404
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django_filters import rest_framework as filters
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.exceptions import ValidationError
from rest_framework.mixins import (
    CreateModelMixin,
    DestroyModelMixin,
    ListModelMixin,
    RetrieveModelMixin,
    UpdateModelMixin,
)
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.accounts.access import Right, only
from apps.projects.models import DeviceToken
from apps.projects.viewsets import TenantModelViewSet, TenantViewSet
from apps.recordings import chunks, senses, sensors, serializers, services, stills, uploads
from apps.recordings.models import SOUND, Piece, Recording, Sensor, Upload
from apps.recordings.pieces import Tape
from apps.web import streaming
from apps.web.api import content, validated
from apps.web.filters import IntegerFilter

_BYTES = {"application/octet-stream": OpenApiTypes.BINARY}
_OFFSET = OpenApiParameter("Upload-Offset", int, OpenApiParameter.HEADER, required=True)


class Sensors(TenantModelViewSet):
    queryset = Sensor.objects.none()
    serializer_class = serializers.SensorSerializer

    def filter_queryset(self, queryset: QuerySet) -> QuerySet:
        return queryset.filter(sense=SOUND)

    def perform_create(self, serializer: Any) -> None:
        request, fields = self.request, serializer.validated_data
        serializer.instance, secret = sensors.create(request.project, request.user, **fields)
        serializer.instance.secret = secret

    def perform_update(self, serializer: Any) -> None:
        sensors.update(serializer.instance, self.request.user, **serializer.validated_data)

    def perform_destroy(self, instance: Any) -> None:
        sensors.delete(instance, self.request.user)

    @extend_schema(request=None)
    @action(["post", "delete"], detail=True)
    def token(self, request: Any, **_: Any) -> Response:
        """POST replaces the device's token. DELETE revokes it."""
        sensor = self.get_object()
        if request.method == "DELETE":
            sensors.revoke_token(sensor, request.user)
            return Response(status=204)
        sensor.secret = sensors.issue_token(sensor, request.user)
        return Response(self.get_serializer(sensor).data)


@only(Right.RECORD)
class Chunks(APIView):
    @extend_schema(
        request=_BYTES,
        parameters=[serializers.ChunkQuery],
        responses=dict.fromkeys((200, 201), serializers.ChunkSerializer),
    )
    def post(self, request: Any, pk: int, **_: Any) -> Response:
        """The body is a whole audio file of up to 60 s. One sent before is answered with 200."""
        own = {"token": request.actor} if isinstance(request.actor, DeviceToken) else {}
        sensor = get_object_or_404(Sensor, pk=pk, sense=SOUND, **own)
        moments = validated(serializers.ChunkQuery, request.query_params)
        piece, is_new = chunks.receive(sensor, content(request), **moments)
        return Response(serializers.ChunkSerializer(piece).data, 201 if is_new else 200)


@only(Right.RECORD)
class Uploads(
    ListModelMixin, RetrieveModelMixin, CreateModelMixin, DestroyModelMixin, TenantViewSet
):
    queryset = Upload.objects.none()
    serializer_class = serializers.UploadSerializer
    append = staticmethod(uploads.append)

    def filter_queryset(self, queryset: QuerySet) -> QuerySet:
        actor = self.request.actor
        return queryset.filter(sensor__token=actor) if isinstance(actor, DeviceToken) else queryset

    def perform_create(self, serializer: Any) -> None:
        request = self.request
        serializer.instance = uploads.begin(
            request.project, request.actor, **serializer.validated_data
        )

    def perform_destroy(self, instance: Any) -> None:
        uploads.abandon(instance)

    @extend_schema(
        request=_BYTES,
        parameters=[_OFFSET],
        responses=dict.fromkeys((200, 409), serializers.UploadSerializer),
    )
    def partial_update(self, request: Any, **_: Any) -> Response:
        """Send the next chunk. 409 means that the upload stands elsewhere: go on from `offset`."""
        upload, offset = self.get_object(), request.headers.get("Upload-Offset", "")[:19]
        if not offset.isdecimal():
            raise ValidationError({"detail": "Send the chunk's position as Upload-Offset."})
        try:
            self.append(upload, request.actor, int(offset), content(request))
        except uploads.WrongOffsetError:
            return Response(self.get_serializer(self.get_object()).data, 409)
        return Response(self.get_serializer(upload).data)


class SenseUploads(Uploads):
    """For a sense whose files only people upload."""

    sense: str
    serializer_class = serializers.SenseUploadSerializer

    def filter_queryset(self, queryset: QuerySet) -> QuerySet:
        return queryset.filter(sense=self.sense)

    def perform_create(self, serializer: Any) -> None:
        serializer.validated_data["sense"] = self.sense
        super().perform_create(serializer)


class RecordingFilter(filters.FilterSet):
    area = IntegerFilter()
    sensor = IntegerFilter()
    is_live = filters.BooleanFilter()
    sense = filters.CharFilter()


class Recordings(
    ListModelMixin, RetrieveModelMixin, UpdateModelMixin, DestroyModelMixin, TenantViewSet
):
    queryset = Recording.objects.none()
    related = ("job",)
    serializer_class = serializers.RecordingSerializer
    filterset_class = RecordingFilter

    def perform_update(self, serializer: Any) -> None:
        services.update(serializer.instance, self.request.user, **serializer.validated_data)

    def perform_destroy(self, instance: Any) -> None:
        services.delete(instance, self.request.user)

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def analyse(self, request: Any, **_: Any) -> Response:
        """Analyse it again. People's decisions are kept."""
        recording = services.analyse_again(self.get_object(), request.user)
        return Response(self.get_serializer(recording).data)

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    @action(["get"], detail=True)
    def file(self, request: Any, **_: Any) -> HttpResponseBase:
        """The file as it was uploaded. Takes a Range header."""
        recording = self.get_object()
        if recording.is_live:
            raise Http404
        return streaming.download(request, recording.original, recording.name)

    @extend_schema(
        parameters=[serializers.StretchQuery], responses={(200, "audio/wav"): OpenApiTypes.BINARY}
    )
    @action(["get"], detail=True)
    def sound(self, request: Any, **_: Any) -> HttpResponseBase:
        """Any stretch of what has been analysed, as 16 kHz mono WAV. Takes a Range header."""
        recording = self.get_object()
        asked = validated(serializers.StretchQuery, request.query_params)
        stored = Piece.objects.filter(recording=recording).aggregate(
            first=Min("start_ts", default=0), last=Max("end_ts", default=0)
        )
        first, last = stored["first"], stored["last"]
        first, last = max(first, asked.get("start", first)), min(last, asked.get("end", last))
        if first >= last:
            raise Http404
        return streaming.ranged(request, *Tape(recording, first, last).as_wav(), "audio/wav")

    @extend_schema(
        parameters=[serializers.StretchQuery], responses={(200, "image/jpeg"): OpenApiTypes.BINARY}
    )
    @action(["get"], detail=True)
    def picture(self, request: Any, **_: Any) -> HttpResponseBase:
        """Of a camera's recording: the first picture that was kept of the work in that stretch."""
        recording = self.get_object()
        asked = validated(serializers.StretchQuery, request.query_params)
        if not (
            path := stills.within(recording, asked.get("start", 0), asked.get("end", math.inf))
        ):
            raise Http404
        return streaming.file(request, path, "image/jpeg")


class ModelCard(APIView):
    sense = SOUND

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Any, **_: Any) -> Response:
        """The card of the model in use."""
        card = senses.model_in_use(self.sense).card
        return Response(asdict(card) | {"version": card.version})
