"""The API for inspections, their reports and non-conformances."""

from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.http.response import HttpResponseBase
from django_filters.rest_framework import FilterSet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.accounts.access import Right, only, writes_need
from apps.inspections import deciding, register, services
from apps.inspections.api import serializers as shapes
from apps.inspections.models import Inspection, NonConformance, Report
from apps.inspections.reports import export, signing
from apps.projects.viewsets import TenantViewSet, step
from apps.web import streaming
from apps.web.api import content, validated
from apps.web.filters import IntegerFilter


def _assign(inspection: Inspection, actor: Any, footage: Any) -> Inspection:
    return services.assign([inspection], actor, footage)[0]


@writes_need(Right.DECIDE)
class Inspections(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, TenantViewSet
):
    """Each element has one from the start. Only a practice is added or deleted here."""

    queryset = Inspection.objects.none()
    related = ("element", "version")
    serializer_class = shapes.InspectionSerializer
    filterset_class = register.RegisterFilter

    recordings = step("recordings", _assign, shapes.AssignSerializer, "Add evidence.")
    witness = step("witness", services.witness, shapes.WitnessSerializer, "You saw a step done.")
    release = step("release", services.release, shapes.ReleaseSerializer, "Release a hold point.")
    camera = step("camera", services.film, shapes.FilmingSerializer, "Record a live camera.")
    decide = step("decide", deciding.decide, shapes.DecideSerializer, "Pass it or fail it.")
    correct = step("correct", deciding.correct, shapes.ReasonSerializer, "Open it after signing.")
    uncorrect = step("uncorrect", deciding.drop_correction, None, "Leave it as it was signed.")
    reinspect = step("reinspect", deciding.reinspect, None, "Answers with the new inspection.")

    def get_queryset(self) -> QuerySet:
        return super().get_queryset().prefetch_related("uses")

    @extend_schema(request=shapes.PracticeSerializer)
    def create(self, request: Any, **_: Any) -> Response:
        fields = validated(shapes.PracticeSerializer, request.data)
        begun = services.start_practice(request.project, request.user, **fields)
        return Response(self.get_serializer(begun).data, 201)

    def perform_destroy(self, instance: Any) -> None:
        services.delete_practice(instance, self.request.user)

    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.STR}, filters=True)
    @action(["get"], detail=False)
    def csv(self, request: Any, **_: Any) -> HttpResponseBase:
        """The register."""
        rows = export.register(self.filter_queryset(register.current()))
        return streaming.spreadsheet(f"{request.project.slug}-register.csv", rows)

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY}, filters=True)
    @action(["get"], detail=False)
    def zip(self, request: Any, **_: Any) -> HttpResponseBase:
        """The reports, the register, the certificates, and how to check them."""
        members = export.members(request.project, self.filter_queryset(register.current()))
        return streaming.archive(f"{request.project.slug}-inspections.zip", members)


class ReportFilter(FilterSet):
    inspection = IntegerFilter()


@writes_need(Right.SIGN)
class Reports(mixins.ListModelMixin, mixins.RetrieveModelMixin, TenantViewSet):
    queryset = Report.objects.none()
    related = ("job",)
    serializer_class = shapes.ReportSerializer
    filterset_class = ReportFilter

    @extend_schema(request=shapes.SigningSerializer, responses=shapes.SignedSerializer)
    def create(self, request: Any, **_: Any) -> Response:
        """Sign decided inspections. A report has its PDF once its `sha256` is set."""
        given = validated(shapes.SigningSerializer, request.data)
        reports, refusals = signing.sign_all(actor=request.user, **given)
        signed = shapes.SignedSerializer({"reports": reports, "refusals": refusals}).data
        return Response(signed, 201 if reports else 400)

    @extend_schema(responses={(200, "application/pdf"): OpenApiTypes.BINARY})
    @action(["get"], detail=True)
    def pdf(self, request: Any, **_: Any) -> HttpResponseBase:
        if not (report := self.get_object()).sha256:
            raise Http404
        return streaming.download(request, report.path, report.file_name, "application/pdf")


@only(Right.READ)
class Check(APIView):
    @extend_schema(
        request={"application/pdf": OpenApiTypes.BINARY}, responses=shapes.CheckedSerializer
    )
    def post(self, request: Any, **_: Any) -> Response:
        """The body is a PDF."""
        return Response(
            shapes.CheckedSerializer({"report": export.matching(content(request))}).data
        )


@writes_need(Right.DECIDE)
class NonConformances(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.UpdateModelMixin, TenantViewSet
):
    queryset = NonConformance.objects.none()
    serializer_class = shapes.NonConformanceSerializer

    def perform_update(self, serializer: Any) -> None:
        found = serializer.instance
        fields = {"owner": found.owner, "due": found.due} | serializer.validated_data
        deciding.reassign(found, self.request.user, **fields)

    @extend_schema(request=shapes.ReasonSerializer)
    @action(["post"], detail=True)
    def close(self, request: Any, **_: Any) -> Response:
        """With no re-inspection."""
        found, fields = self.get_object(), validated(shapes.ReasonSerializer, request.data)
        return Response(self.get_serializer(deciding.close(found, request.user, **fields)).data)
