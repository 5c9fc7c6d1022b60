"""The API's shapes for tool maps."""

from typing import Any

from rest_framework import serializers

from apps.jobs.api import JobSerializer
from apps.projects.viewsets import PersonKey, TenantKey, area_key
from apps.toolmaps.models import Pin, Scan, Walkway
from apps.web.api import Moment

_MOST_CORNERS = 100


class PointField(serializers.ListField):
    def __init__(self, length: int, **options: Any) -> None:
        number = serializers.FloatField(min_value=-1e9, max_value=1e9)
        super().__init__(child=number, min_length=length, max_length=length, **options)


class ScanSerializer(serializers.ModelSerializer):
    id = serializers.IntegerField(source="pk", read_only=True, help_text="Its recording's.")
    name = serializers.CharField(source="__str__", read_only=True)
    start = Moment(source="recording.start_ts", required=False)
    area = area_key(source="recording.area")
    job = JobSerializer(source="recording.job", read_only=True, allow_null=True)

    class Meta:
        model = Scan
        read_only_fields = [
            *("kind", "model", "sought", "frames", "notes", "analysis", "to_plan", "extent"),
            *("floor_m2", "points", "colours"),
        ]
        fields = ["id", "name", "start", "area", "job", "up", *read_only_fields]


class PinSerializer(serializers.ModelSerializer):
    scan = serializers.IntegerField(source="scan_id", read_only=True)
    position_m = PointField(3, required=False, help_text="In the scan's axes. Null with no depth.")
    plan_m = PointField(3, required=False, help_text="The same, with the floor at z = 0.")
    is_hazard = serializers.BooleanField(read_only=True)
    assignee = serializers.EmailField(source="assignee.email", read_only=True, allow_null=True)

    class Meta:
        model = Pin
        read_only_fields = [
            *("number", "found_label", "found_position_m", "score", "uncertainty_m", "length_m"),
            *("sightings", "frame", "box", "decision", "decided_by", "decided_at", "walkway"),
            *("cleared_by", "cleared_at", "note"),
        ]
        fields = ["id", "scan", "label", "position_m", "plan_m", "is_hazard", "assignee"]
        fields += read_only_fields
        validators: list[Any] = []


class NewPinSerializer(serializers.Serializer):
    scan = TenantKey(Scan)
    label = serializers.CharField(max_length=100)  # type: ignore[assignment]
    position_m = PointField(3, required=False)
    plan_m = PointField(3, required=False)


class AssigneeSerializer(serializers.Serializer):
    assignee = PersonKey(allow_null=True)


class ClearingSerializer(serializers.Serializer):
    note = serializers.CharField(max_length=200, required=False, allow_blank=True)


class WalkwaySerializer(serializers.ModelSerializer):
    scan = TenantKey(Scan)
    outline = serializers.ListField(
        child=PointField(2),
        min_length=3,
        max_length=_MOST_CORNERS,
        help_text="Its corners, as [x, y] on the plan, in metres.",
    )

    class Meta:
        model = Walkway
        fields = ["id", "scan", "name", "outline", "scanned"]
        read_only_fields = ["scanned"]
