"""The API's shapes for wearers, their files and crews' totals."""

from datetime import date, timedelta
from typing import Any

from django.utils import timezone
from rest_framework import serializers

from apps.accounts.access import Right
from apps.crews import alerting
from apps.crews.models import Strain, Wearer, Wearing
from apps.jobs.api import JobSerializer
from apps.projects.viewsets import TenantKey, area_key
from apps.recordings import senses
from apps.recordings.models import MOTION, Span
from apps.recordings.serializers import DeviceMoment, SenseUploadSerializer
from apps.web.api import Moment
from ml.media.sensors.vocabulary import PER_G, PER_S, POSITIONS

MOST_DAYS = 92


class WearerSerializer(serializers.ModelSerializer):
    name = serializers.CharField(max_length=100, help_text="Only managers are given it.")
    area = area_key()
    state = serializers.SerializerMethodField()
    secret = serializers.CharField(read_only=True, allow_null=True, help_text="Given only once.")

    class Meta:
        model = Wearer
        read_only_fields = ["id", "pseudonym", "unwatched"]
        fields = [*read_only_fields, "name", "crew", "area", "position", "state", "secret"]

    def get_state(self, wearer: Wearer) -> alerting.State:
        return alerting.state(wearer)

    def to_representation(self, instance: Wearer) -> dict[str, Any]:
        shown = super().to_representation(instance)
        return shown if Right.MANAGE in self.context["request"].rights else shown | {"name": ""}


class WearableUploadSerializer(SenseUploadSerializer):
    area = None  # type: ignore[assignment]
    wearer = TenantKey(Wearer, write_only=True)

    class Meta(SenseUploadSerializer.Meta):
        fields = [*(name for name in SenseUploadSerializer.Meta.fields if name != "area"), "wearer"]


class WearableFileSerializer(serializers.ModelSerializer):
    id = serializers.IntegerField(source="recording_id", help_text="An upload's `recording`.")
    name = serializers.CharField(source="recording.name")
    start = Moment(source="recording.start_ts", allow_null=True)
    duration_s = serializers.FloatField(source="recording.duration_s")
    state = serializers.ChoiceField(["working", "stopped", "to check", "unsuited", "analysed"])
    job = JobSerializer(source="recording.job", allow_null=True)

    class Meta:
        model = Wearing
        fields = [
            *("id", "wearer", "name", "start", "duration_s", "state", "job"),
            *("problem", "unwatched", "preview", "corrections"),
        ]


class CorrectionsSerializer(serializers.Serializer):
    file = serializers.CharField(required=False, allow_blank=True, max_length=255)
    x = serializers.CharField(required=False, allow_blank=True, max_length=255)
    y = serializers.CharField(required=False, allow_blank=True, max_length=255)
    z = serializers.CharField(required=False, allow_blank=True, max_length=255)
    unit = serializers.ChoiceField(list(PER_G), required=False, allow_blank=True)
    time = serializers.CharField(required=False, allow_blank=True, max_length=255)
    time_unit = serializers.ChoiceField(list(PER_S), required=False, allow_blank=True)
    rate_hz = serializers.FloatField(required=False, allow_null=True, min_value=1, max_value=5000)
    position = serializers.ChoiceField(POSITIONS, required=False, allow_blank=True)
    start = Moment(source="start_ts", required=False)
    analyse = serializers.BooleanField(
        source="is_confirmed", default=True, help_text="Or only preview."
    )


class BatchSerializer(serializers.Serializer):
    unit = serializers.ChoiceField(list(PER_G))
    samples = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField()),
        help_text="Each is Unix seconds, x, y and z, with gravity.",
    )


class BatchQuery(serializers.Serializer):
    sent = DeviceMoment(source="sent_ts", required=False, help_text="The device's clock now.")
    token = serializers.CharField(required=False, help_text="For an app that can send no header.")


class TakenSerializer(serializers.Serializer):
    samples = serializers.IntegerField()


class DaysQuery(serializers.Serializer):
    first = serializers.DateField(required=False, help_text="Default: six days before `last`.")
    last = serializers.DateField(required=False, help_text="Default: the last with a recording.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not all(2000 <= day.year < 2200 for day in attrs.values()):
            raise serializers.ValidationError("Give days from the year 2000 on.")
        last: date = attrs.get("last") or self.context.get("last") or timezone.localdate()
        first = attrs.get("first") or last - timedelta(days=6)
        if not 0 <= (last - first).days < MOST_DAYS:
            raise serializers.ValidationError(
                f"The last day must follow the first, within {MOST_DAYS} days."
            )
        return {"first": first, "last": last}


class CrewDaySerializer(serializers.Serializer):
    day = serializers.DateField()
    crew = serializers.CharField()
    people = serializers.IntegerField(
        source="total.people", allow_null=True, help_text="Null if too few."
    )
    activities = serializers.DictField(
        source="total.activities",
        child=serializers.FloatField(),
        allow_null=True,
        help_text="Seconds.",
    )
    not_worn_s = serializers.FloatField(source="total.not_worn_s", allow_null=True)
    is_partial = serializers.BooleanField(help_text="Time with too few people is left out.")
    straining_s = serializers.FloatField(allow_null=True, help_text="The mean for one person.")
    is_over = serializers.BooleanField(allow_null=True, help_text="True, or else null.")


class WearerSpanSerializer(serializers.ModelSerializer):
    start = Moment(source="start_ts")
    end = Moment(source="end_ts")
    model = serializers.CharField(source="model.version")

    class Meta:
        model = Span
        fields = ["label", "start", "end", "score", "model", "recording"]


class StrainSerializer(serializers.ModelSerializer):
    activities = serializers.ListField(child=serializers.CharField(), max_length=100)
    limit_min = serializers.IntegerField(min_value=1, max_value=1440, allow_null=True)

    class Meta:
        model = Strain
        fields = ["activities", "limit_min"]

    def validate_activities(self, labels: list[str]) -> list[str]:
        if unknown := set(labels) - set(senses.labels(MOTION)):
            raise serializers.ValidationError(f"The model knows no {min(unknown)}.")
        return sorted(set(labels))
