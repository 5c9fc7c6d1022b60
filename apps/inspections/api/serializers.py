"""The API's shapes for inspections."""

from typing import Any

from rest_framework import serializers

from apps.cameras.models import Camera
from apps.inspections.models import (
    Element,
    Footage,
    Inspection,
    Method,
    NonConformance,
    Report,
    Use,
)
from apps.inspections.reports import signing
from apps.jobs.api import JobSerializer
from apps.projects.viewsets import PersonKey, TenantKey, area_key
from apps.web.api import Moment
from ml.steps.methods import MAX_STEPS, Step

_YEAR_S = 366 * 86400


def _seconds(**options: Any) -> serializers.FloatField:
    return serializers.FloatField(
        min_value=0, max_value=_YEAR_S, required=False, allow_null=True, **options
    )


def _reason(**options: Any) -> serializers.CharField:
    return serializers.CharField(max_length=2000, **options)


class StepSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=100)
    activity = serializers.CharField(max_length=100, default="", help_text="Default: its name.")
    is_optional = serializers.BooleanField(default=False)
    repeats = serializers.BooleanField(default=True)
    least_s = _seconds()
    most_s = _seconds()
    wait_s = _seconds()
    is_hold_point = serializers.BooleanField(default=False)

    def validate(self, attrs: dict[str, Any]) -> Step:
        return Step(**attrs)


class MethodSerializer(serializers.ModelSerializer):
    version = serializers.IntegerField(source="latest.number", read_only=True)
    steps = serializers.ListSerializer(
        child=StepSerializer(), source="latest.steps", max_length=MAX_STEPS
    )  # type: ignore[var-annotated]
    note = serializers.CharField(
        source="latest.note", max_length=200, required=False, allow_blank=True
    )

    class Meta:
        model = Method
        fields = ["id", "name", "version", "steps", "note"]


class ElementSerializer(serializers.ModelSerializer):
    area = area_key()
    method = TenantKey(Method)

    class Meta:
        model = Element
        fields = ["id", "name", "area", "method"]


class ImportQuery(serializers.Serializer):
    method = TenantKey(Method, required=False, help_text="For rows that name none.")


class FindingSerializer(serializers.Serializer):
    kind = serializers.CharField()
    text = serializers.CharField()
    step = serializers.CharField()
    fails = serializers.BooleanField(help_text="If not, it only leaves the matter open.")
    start = Moment(source="start_ts", allow_null=True)
    end = Moment(source="end_ts", allow_null=True)


class UseSerializer(serializers.ModelSerializer):
    recording = serializers.IntegerField(source="footage_id", read_only=True)
    from_s = _seconds()
    to_s = _seconds()

    class Meta:
        model = Use
        fields = ["id", "recording", "from_s", "to_s"]


class InspectionSerializer(serializers.ModelSerializer):
    name = serializers.CharField(source="__str__")
    method = serializers.IntegerField(source="version.method_id")
    version = serializers.IntegerField(source="version.number")
    findings = FindingSerializer(many=True)
    model_findings = FindingSerializer(many=True)
    uses = UseSerializer(many=True)
    is_outdated = serializers.BooleanField(help_text="The evidence changed after the decision.")

    class Meta:
        model = Inspection
        exclude = ["project", "decided_on"]


class PracticeSerializer(serializers.Serializer):
    trainee = serializers.CharField(max_length=100)
    method = TenantKey(Method)


class AssignSerializer(serializers.Serializer):
    recordings = serializers.ListField(child=TenantKey(Footage), source="footage", max_length=200)


class WitnessSerializer(serializers.Serializer):
    activity = serializers.CharField(max_length=100)
    start = Moment(source="start_ts")
    end = Moment(source="end_ts")
    note = _reason(required=False, allow_blank=True)


class ReleaseSerializer(serializers.Serializer):
    step = serializers.CharField(max_length=100, help_text="Its name.")
    at = Moment(source="released_ts", required=False, help_text="Default: now.")
    note = serializers.CharField(max_length=200, required=False, allow_blank=True)


class FilmingSerializer(serializers.Serializer):
    camera = TenantKey(Camera, allow_null=True, help_text="Null stops it.")


class DecideSerializer(serializers.Serializer):
    decision = serializers.ChoiceField(Inspection.DECISIONS)
    reason = _reason(required=False, allow_blank=True)
    owner = PersonKey(required=False)
    due = serializers.DateField(required=False)
    evidence = serializers.CharField(required=False, help_text="Refuse if it is no longer this.")


class ReasonSerializer(serializers.Serializer):
    reason = _reason()


class SigningSerializer(serializers.Serializer):
    inspections = serializers.ListField(
        child=TenantKey(Inspection), max_length=signing.MOST_AT_ONCE
    )
    read_at = Moment(source="shown_ts", required=False, help_text="Refuse any decided after this.")


class ReportSerializer(serializers.ModelSerializer):
    code = serializers.CharField()
    job = JobSerializer(allow_null=True)

    class Meta:
        model = Report
        fields = ["id", "inspection", "code", "revision", "signed_by", "signed_at", "sha256", "job"]


class SignedSerializer(serializers.Serializer):
    reports = ReportSerializer(many=True)
    refusals = serializers.ListField(child=serializers.CharField())


class CheckedSerializer(serializers.Serializer):
    report = ReportSerializer(allow_null=True, help_text="Null unless it matches, byte for byte.")


class NonConformanceSerializer(serializers.ModelSerializer):
    owner = PersonKey()

    class Meta:
        model = NonConformance
        exclude = ["project"]
        read_only_fields = ["inspection", "description", "closed_at", "closed_by", "closed_why"]


class FootageSerializer(serializers.ModelSerializer):
    id = serializers.IntegerField(source="pk", read_only=True, help_text="Its recording's.")
    name = serializers.CharField(source="__str__", read_only=True)
    start = Moment(source="recording.start_ts", required=False)
    duration_s = serializers.FloatField(source="recording.duration_s", read_only=True)
    job = JobSerializer(source="recording.job", read_only=True, allow_null=True)
    is_watched = serializers.BooleanField(source="watched_by", required=False)

    class Meta:
        model = Footage
        read_only_fields = ["kind", "sha256", "people", "model", "note"]
        fields = ["id", "name", "start", "duration_s", "job", "is_watched", *read_only_fields]


class SkeletonQuery(serializers.Serializer):
    from_s = serializers.FloatField(min_value=0, max_value=_YEAR_S, default=0)
