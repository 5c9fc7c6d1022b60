"""Examples, their media, and the uploads that bring them."""

from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.http.response import HttpResponseBase
from django_filters import rest_framework as filters
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.exceptions import PermissionDenied
from rest_framework.mixins import DestroyModelMixin, ListModelMixin, RetrieveModelMixin
from rest_framework.response import Response

from apps.accounts.access import Right, only
from apps.jobs.api import JobSerializer
from apps.projects.services import audit
from apps.projects.viewsets import TenantViewSet, step
from apps.recordings.api import Uploads
from apps.recordings.serializers import UploadSerializer
from apps.teaching import examples, exporting, gathering, parcels
from apps.teaching.models import Example, Parcel
from apps.teaching.subjects import CHOICES, SUBJECTS
from apps.web import streaming
from apps.web.api import validated

_MOST_MARKS = 2000
_BINARY = {(200, "*/*"): OpenApiTypes.BINARY}


class SenseQuery(serializers.Serializer):
    sense = serializers.ChoiceField(CHOICES)


class MarkSerializer(serializers.Serializer):
    label = serializers.CharField(max_length=200)  # type: ignore[assignment]
    start_s = serializers.FloatField(min_value=0, max_value=10**6, required=False)
    end_s = serializers.FloatField(min_value=0, max_value=10**6, required=False)
    frame = serializers.IntegerField(min_value=0, required=False)
    box = serializers.ListField(
        child=serializers.FloatField(min_value=0, max_value=1),
        min_length=4,
        max_length=4,
        required=False,
        help_text="x1, y1, x2, y2, in fractions.",
    )


class ExampleSerializer(serializers.ModelSerializer):
    marks = MarkSerializer(many=True, allow_null=True, max_length=_MOST_MARKS)  # type: ignore[call-arg]
    suggestions = MarkSerializer(many=True, read_only=True)
    tags = serializers.ListField(child=serializers.CharField(max_length=200), max_length=100)
    seen = serializers.ListField(child=serializers.IntegerField(min_value=0), max_length=100)
    checked = serializers.ListField(child=serializers.CharField(), read_only=True)
    revision = serializers.IntegerField(help_text="If it is sent, it must be the present one.")

    class Meta:
        model = Example
        read_only_fields = [
            *("id", "sense", "name", "group", "reason", "is_ready", "problem"),
            *("duration_s", "frames"),
        ]
        fields = [
            *read_only_fields,
            *(
                "suggestions",
                "checked",
                "state",
                "marks",
                "tags",
                "is_complete",
                "seen",
                "revision",
            ),
        ]


class ExampleFilter(filters.FilterSet):
    sense = filters.ChoiceFilter(choices=CHOICES)
    state = filters.ChoiceFilter(choices=Example.State.choices)


@only(Right.DECIDE)
class Examples(ListModelMixin, RetrieveModelMixin, DestroyModelMixin, TenantViewSet):
    """In the order of the review queue."""

    queryset = Example.objects.none()
    serializer_class = ExampleSerializer
    filterset_class = ExampleFilter

    def get_queryset(self) -> QuerySet:
        if getattr(self, "swagger_fake_view", False):
            return super().get_queryset()
        if not self.detail:
            gathering.gather(self.request.project)
        return examples.open_to(self.request)

    def get_serializer(self, *args: Any, **kwargs: Any) -> Any:
        for each in args[0] if kwargs.get("many") and args else args[:1]:
            examples.note_look(self.request, each)
        return super().get_serializer(*args, **kwargs)

    def partial_update(self, request: Any, **_: Any) -> Response:
        given = self.get_serializer(found := self.get_object(), request.data, partial=True)
        given.is_valid(raise_exception=True)
        return Response(
            self.get_serializer(examples.save(found, request.user, **given.validated_data)).data
        )

    def perform_destroy(self, instance: Any) -> None:
        examples.delete(instance, self.request.user)

    alike = step("alike", examples.find_alike, None, "Bring more like it to the head of the queue.")

    @extend_schema(
        parameters=[
            OpenApiParameter("part", str, description="clip, strip, video, or a frame's number")
        ],
        responses=_BINARY,
    )
    @action(["get"], detail=True)
    def media(self, request: Any, **_: Any) -> HttpResponseBase:
        example = self.get_object()
        parts = examples.media(example)
        if not (found := parts.get(request.query_params.get("part") or next(iter(parts), ""))):
            raise Http404
        examples.note_look(request, example)
        return streaming.file(request, *found)

    @extend_schema(parameters=[SenseQuery], responses=_BINARY)
    @action(["get"], detail=False)
    def zip(self, request: Any, **_: Any) -> HttpResponseBase:
        """A sense's labelled examples, as a data set for `siteportal train`."""
        subject = SUBJECTS[validated(SenseQuery, request.query_params)["sense"]]
        chosen = list(exporting.usable(self.get_queryset(), subject.key))
        members = list(exporting.members(subject, chosen))
        for each in chosen:
            examples.note_look(request, each)
        audit(request.project, request.user, "exported examples", subject.title)
        return streaming.archive(f"{request.project.slug}-{subject.key}.zip", members)


class ParcelSerializer(UploadSerializer):
    area = start = camera = None  # type: ignore[assignment]
    job = JobSerializer(read_only=True, allow_null=True)

    class Meta:
        model = Parcel
        read_only_fields = ["state", "preview"]
        fields = [
            *("id", "name", "size", "offset", "chunk_size", "sense", "label", "group", "job"),
            *read_only_fields,
        ]


@only(Right.DECIDE)
@extend_schema_view(
    partial_update=extend_schema(responses=dict.fromkeys((200, 409), ParcelSerializer))
)
class Parcels(Uploads):
    """An example, or a data set as an archive. With no `sense`, a model, from a manager."""

    queryset = Parcel.objects.none()  # type: ignore[assignment]
    serializer_class = ParcelSerializer
    append = staticmethod(parcels.append)  # type: ignore[assignment]

    def filter_queryset(self, queryset: QuerySet) -> QuerySet:
        return queryset.filter(owner=self.request.user).select_related("job")

    def perform_create(self, serializer: Any) -> None:
        request, fields = self.request, serializer.validated_data
        if not (fields.get("sense") or Right.MANAGE in request.rights):
            raise PermissionDenied("Only a manager can import a model.")
        serializer.instance = parcels.begin(request.project, request.user, **fields)

    def perform_destroy(self, instance: Any) -> None:
        parcels.dismiss(instance, self.request.user)

    confirm = step("confirm", parcels.confirm, None, "Import the data set that was previewed.")
