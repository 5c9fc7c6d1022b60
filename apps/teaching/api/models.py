"""Trainings, the site's models, and which is in use."""

from dataclasses import asdict
from typing import Any

from django.http import Http404
from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import (
    CreateModelMixin,
    DestroyModelMixin,
    ListModelMixin,
    RetrieveModelMixin,
)
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.accounts.access import Right, only
from apps.jobs.api import JobSerializer
from apps.projects.services import audit
from apps.projects.viewsets import TenantViewSet, step
from apps.recordings.models import SiteModel
from apps.teaching import choosing, gathering, planning
from apps.teaching.models import Training
from apps.teaching.subjects import SUBJECTS, Subject
from apps.web import streaming
from ml import cards


def subject_of(sense: str) -> Subject:
    if sense not in SUBJECTS:
        raise Http404
    return SUBJECTS[sense]


class TrainingSerializer(serializers.ModelSerializer):
    job = JobSerializer(read_only=True)
    left_s = serializers.FloatField(read_only=True, allow_null=True)

    class Meta:
        model = Training
        read_only_fields = ["id", "asked_by", "parent", "learnt", "held", "comparison"]
        fields = [*read_only_fields, "sense", "job", "left_s", "model"]

    model = serializers.IntegerField(source="model_id", read_only=True, allow_null=True)


class Trainings(ListModelMixin, RetrieveModelMixin, CreateModelMixin, TenantViewSet):
    """Cancel one through its job."""

    queryset = Training.objects.none()
    serializer_class = TrainingSerializer
    related = ("job",)

    def perform_create(self, serializer: Any) -> None:
        request = self.request
        serializer.instance = choosing.train(
            request.project, request.user, **serializer.validated_data
        )


class SiteModelSerializer(serializers.ModelSerializer):
    class Meta:
        model = SiteModel
        fields = ["id", "sense", "version", "origin", "made_at", "is_shared"]


class SharingSerializer(serializers.Serializer):
    is_shared = serializers.BooleanField()


class SiteModels(ListModelMixin, RetrieveModelMixin, DestroyModelMixin, TenantViewSet):
    queryset = SiteModel.objects.none()
    serializer_class = SiteModelSerializer

    def perform_destroy(self, instance: Any) -> None:
        choosing.delete(instance, self.request.user)

    promote = step("promote", choosing.promote, None, "Use it from now on.")
    share = step("share", choosing.share, SharingSerializer, "With the organisation's projects.")

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @action(["get"], detail=True)
    def card(self, request: Any, **_: Any) -> Response:
        return Response(asdict(self.get_object().model.card))


@only(Right.MANAGE)
class ModelExport(TenantViewSet):
    queryset = SiteModel.objects.none()

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def retrieve(self, request: Any, **_: Any) -> HttpResponseBase:
        """Its card and weights."""
        row = self.get_object()
        audit(request.project, request.user, "exported a model", row.version)
        files = [(name, (row.folder / name).parts()) for name in cards.FILES]
        return streaming.archive(f"{row.sense}-model-{row.pk}.zip", files)


@only(Right.MANAGE)
class SharedModels(ListModelMixin, TenantViewSet):
    """Those that the organisation's other projects share."""

    queryset = SiteModel.objects.none()
    serializer_class = SiteModelSerializer

    def filter_queryset(self, queryset: Any) -> Any:
        return choosing.shared_with(self.request.project)

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def copy(self, request: Any, **_: Any) -> Response:
        mine = choosing.borrow(request.project, request.user, self.get_object())
        return Response(self.get_serializer(mine).data, 201)


class Sense(APIView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Any, sense: str, **_: Any) -> Response:
        """The model in use, and what is still missing before it can be trained."""
        subject_of(sense)
        gathering.gather(request.project)
        plan = planning.plan(sense)
        card = plan.parent.card if plan.parent else None
        return Response(
            {
                "in_use": card and card.version,
                "knows": card.labels if card else [],
                "needs_teaching": card.needs_teaching if card else [],
                "examples": [asdict(need) for need in plan.needs],
                "obstacle": plan.obstacle,
            }
        )


class Rollback(APIView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Any, sense: str, **_: Any) -> Response:
        """Go back to the model that was in use before."""
        choosing.roll_back(request.project, request.user, subject_of(sense).key)
        return Response(status=204)


class Reanalysis(APIView):
    @extend_schema(request=None, responses=OpenApiTypes.OBJECT)
    def post(self, request: Any, sense: str, **_: Any) -> Response:
        """Analyse past recordings again. Decisions and signed reports stay as they are."""
        count = choosing.analyse_again(request.project, request.user, subject_of(sense).key)
        return Response({"recordings": count})
