"""The API's shapes for spans, the chart and totals."""

from typing import Any

from rest_framework import serializers

from apps.activity import view
from apps.crews.models import Wearer
from apps.projects.viewsets import TenantKey
from apps.recordings.models import Recording, Span
from apps.web.api import Moment, validated


class ViewQuery(serializers.Serializer):
    start = Moment(source="start_ts", required=False, help_text="Default: the latest recording.")
    end = Moment(source="end_ts", required=False)
    area = serializers.IntegerField(required=False, min_value=1, max_value=2**62)
    label = serializers.CharField(required=False, allow_blank=True, max_length=100)  # type: ignore[assignment]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("start_ts" in attrs) != ("end_ts" in attrs):
            raise serializers.ValidationError("Give both start and end, or neither.")
        if "start_ts" not in attrs:
            attrs["start_ts"], attrs["end_ts"] = view.latest()
        if not 0 < attrs["end_ts"] - attrs["start_ts"] <= view.MAX_DAYS * 86400:
            raise serializers.ValidationError(
                f"end must follow start, by {view.MAX_DAYS} days at most."
            )
        return attrs

    @classmethod
    def read(cls, query: Any) -> view.View:
        return view.View(**validated(cls, query))


class WearerQuery(serializers.Serializer):
    wearer = TenantKey(Wearer, required=False, help_text="Adds their lane, if you may see it.")


class SpanQuery(serializers.Serializer):
    """Named as the query parameters are, and sourced as the lookups that they become."""

    start = Moment(source="end_ts__gt", required=False, help_text="Spans that end after this.")
    end = Moment(source="start_ts__lt", required=False, help_text="Spans that start before this.")
    area = serializers.IntegerField(
        source="recording__area", required=False, max_value=2**62, min_value=1
    )
    recording = serializers.IntegerField(required=False, max_value=2**62, min_value=1)
    label = serializers.CharField(required=False, max_length=100)  # type: ignore[assignment]
    decision = serializers.ChoiceField(Span.Decision.choices, required=False)


class SpanSerializer(serializers.ModelSerializer):
    area = serializers.IntegerField(source="recording.area_id", read_only=True, allow_null=True)
    start = Moment(source="start_ts")
    end = Moment(source="end_ts")
    found_start = Moment(source="found_start_ts", read_only=True, allow_null=True)
    found_end = Moment(source="found_end_ts", read_only=True, allow_null=True)
    model = serializers.CharField(source="model.version", read_only=True, allow_null=True)
    sound_url = serializers.CharField(read_only=True, help_text="Only for a span of sound.")
    picture_url = serializers.CharField(read_only=True, help_text="Only for a camera's span.")

    class Meta:
        model = Span
        read_only_fields = [
            "recording",
            "found_label",
            "score",
            "decision",
            "decided_by",
            "decided_at",
        ]
        fields = [
            *("id", "label", "start", "end", "area", "found_start", "found_end", "model"),
            *("sound_url", "picture_url", *read_only_fields),
        ]


class NewSpanSerializer(SpanSerializer):
    recording = TenantKey(Recording)


def _intervals() -> serializers.ListField:
    pair = serializers.ListField(child=serializers.FloatField(), min_length=2, max_length=2)
    return serializers.ListField(child=pair, help_text="Pairs of Unix seconds.")


class BarSerializer(serializers.Serializer):
    start_ts = serializers.FloatField()
    end_ts = serializers.FloatField()
    busy_s = serializers.FloatField()
    count = serializers.IntegerField()
    span = serializers.IntegerField(allow_null=True, help_text="Null if it stands for several.")
    decision = serializers.ChoiceField(Span.Decision.choices)
    people = serializers.IntegerField(help_text="Of wearables. `busy_s` is then their mean.")


class RowSerializer(serializers.Serializer):
    label = serializers.CharField()  # type: ignore[assignment]
    bars = BarSerializer(many=True)


class LaneSerializer(serializers.Serializer):
    area = serializers.IntegerField(allow_null=True)
    is_camera = serializers.BooleanField(help_text="If so, `unrecorded` is its unwatched time.")
    is_steps = serializers.BooleanField(help_text="If so, it holds an area's inspected steps.")
    is_worn = serializers.BooleanField(help_text="If so, it holds a crew's or a wearer's work.")
    name = serializers.CharField()
    rows = RowSerializer(many=True)
    unrecorded = _intervals()


class TimelineSerializer(serializers.Serializer):
    start_ts = serializers.FloatField()
    end_ts = serializers.FloatField()
    lanes = LaneSerializer(many=True)
    out_of_hours = _intervals()


class DaySerializer(serializers.Serializer):
    day = serializers.DateField()
    recorded_s = serializers.FloatField(help_text="Heard by a microphone.")
    watched_s = serializers.FloatField(help_text="Watched by a camera.")
    activities = serializers.DictField(child=serializers.FloatField(), help_text="Seconds.")
