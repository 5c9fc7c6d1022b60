"""The API's shapes for sensors, uploads and recordings."""

from django.conf import settings
from django.db.models import Q
from rest_framework import serializers

from apps.jobs.api import JobSerializer
from apps.projects.viewsets import TenantKey, area_key
from apps.recordings import sensors
from apps.recordings.models import SOUND, Piece, Recording, Sensor, Upload
from apps.web.api import Moment


class DeviceMoment(Moment):
    """A device's clock may never have been set."""

    earliest_year = 1970


class SensorSerializer(serializers.ModelSerializer):
    area = area_key()
    state = serializers.SerializerMethodField()
    has_token = serializers.SerializerMethodField()
    secret = serializers.CharField(read_only=True, allow_null=True, help_text="Given only once.")
    last_chunk = Moment(source="last_chunk_ts", read_only=True, allow_null=True)

    class Meta:
        model = Sensor
        fields = ["id", "name", "area", "state", "has_token", "secret", "last_chunk"]

    def get_state(self, sensor: Sensor) -> sensors.State:
        return sensors.state(sensor)

    def get_has_token(self, sensor: Sensor) -> bool:
        return sensor.token_id is not None


class ChunkQuery(serializers.Serializer):
    start = DeviceMoment(source="start_ts", help_text="Its first sample, on the device's clock.")
    sent = DeviceMoment(source="sent_ts", required=False, help_text="The device's clock now.")


class ChunkSerializer(serializers.ModelSerializer):
    start = Moment(source="start_ts")
    end = Moment(source="end_ts")

    class Meta:
        model = Piece
        fields = ["recording", "start", "end"]


class UploadSerializer(serializers.ModelSerializer):
    size = serializers.IntegerField(min_value=0)
    area = area_key()
    start = Moment(source="start_ts", required=False, allow_null=True)
    camera = TenantKey(
        Sensor,
        ~Q(sense=SOUND),
        source="sensor",
        write_only=True,
        required=False,
        allow_null=True,
        help_text="Look for digging in this camera's zones. Without it, the sound is analysed.",
    )
    offset = serializers.IntegerField(source="received", read_only=True)
    chunk_size = serializers.SerializerMethodField()

    class Meta:
        model = Upload
        fields = [
            "id",
            "name",
            "size",
            "area",
            "camera",
            "start",
            "offset",
            "chunk_size",
            "recording",
        ]
        read_only_fields = ["recording"]

    def get_chunk_size(self, upload: Upload) -> int:
        return settings.CHUNK_BYTES


class RecordingSerializer(serializers.ModelSerializer):
    area = area_key()
    start = Moment(source="start_ts", required=False)
    suggested_start = Moment(source="suggested_start_ts", read_only=True, allow_null=True)
    needs_start = serializers.BooleanField(read_only=True)
    job = JobSerializer(read_only=True, allow_null=True)

    class Meta:
        model = Recording
        read_only_fields = [
            *("id", "name", "sense", "size", "sensor", "is_live"),
            *("duration_s", "start_origin", "created_at"),
        ]
        fields = [*read_only_fields, "area", "start", "suggested_start", "needs_start", "job"]


class StretchQuery(serializers.Serializer):
    start = Moment(required=False)
    end = Moment(required=False)


class SenseUploadSerializer(UploadSerializer):
    camera = None  # type: ignore[assignment]

    class Meta(UploadSerializer.Meta):
        fields = [name for name in UploadSerializer.Meta.fields if name != "camera"]
