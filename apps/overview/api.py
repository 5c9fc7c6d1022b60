"""The API for the daily report, and for what was seen around an alert."""

from dataclasses import asdict
from datetime import date
from typing import Any

from django.core.exceptions import ValidationError
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.alerts.models import Alert
from apps.overview import around
from apps.overview.daily import content, notes
from apps.overview.models import Note
from apps.projects.viewsets import TenantViewSet
from apps.web.api import Moment, validated
from apps.web.streaming import attachment
from ml.errors import BadInputError


def _not_far_off(day: date) -> None:
    if not date(2000, 1, 2) <= day <= timezone.localdate():
        raise ValidationError("Give a day from the year 2000 to today.")


class DayQuery(serializers.Serializer):
    day = serializers.DateField(
        default=timezone.localdate, validators=[_not_far_off], help_text="Default: today."
    )


class NoteSerializer(DayQuery, serializers.ModelSerializer):
    class Meta:
        model = Note
        fields = ["id", "day", "text", "by", "written_at"]
        read_only_fields = ["by"]


class WitnessSerializer(serializers.Serializer):
    name = serializers.CharField()
    observed_s = serializers.FloatField(help_text="0 if nothing is known.")
    activities = serializers.SerializerMethodField(help_text="Seconds, by label.")
    sound_url = serializers.CharField()

    def get_activities(self, witness: around.Witness) -> dict[str, float]:
        return dict(witness.activities)


class AroundSerializer(serializers.Serializer):
    start = Moment(source="start_ts")
    end = Moment(source="end_ts")
    witnesses = WitnessSerializer(many=True)
    alerts = serializers.PrimaryKeyRelatedField(
        many=True, read_only=True, pk_field=serializers.IntegerField()
    )  # type: ignore[var-annotated]
    hazards = serializers.IntegerField()


class Around(APIView):
    @extend_schema(responses=AroundSerializer)
    def get(self, request: Any, pk: int, **_: Any) -> Response:
        """What every other sensor in the alert's area saw around its time."""
        return Response(AroundSerializer(around.of(get_object_or_404(Alert, pk=pk))).data)


class Daily(APIView):
    @extend_schema(parameters=[DayQuery], responses=OpenApiTypes.OBJECT)
    def get(self, request: Any, **_: Any) -> Response:
        """A day's report, as sections of rows of text."""
        return Response(
            asdict(content.of(request.project, **validated(DayQuery, request.query_params)))
        )


class DailyPdf(APIView):
    @extend_schema(parameters=[DayQuery], responses={(200, "application/pdf"): OpenApiTypes.BINARY})
    def get(self, request: Any, **_: Any) -> HttpResponseBase:
        day = validated(DayQuery, request.query_params)["day"]
        try:
            pdf = content.pdf(content.of(request.project, day))
        except BadInputError as error:
            raise ValidationError(str(error)) from error
        return attachment(f"{request.project.slug}-{day}.pdf", iter([pdf]), "application/pdf")


class Notes(
    mixins.CreateModelMixin, mixins.ListModelMixin, mixins.DestroyModelMixin, TenantViewSet
):
    queryset = Note.objects.none()
    serializer_class = NoteSerializer

    def perform_create(self, serializer: Any) -> None:
        serializer.instance = notes.add(
            self.request.project, self.request.user, **serializer.validated_data
        )

    def perform_destroy(self, instance: Any) -> None:
        notes.delete(instance, self.request.user)
