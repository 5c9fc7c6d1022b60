"""Channels, people's contacts, the delivery record, and who would hear."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.accounts.access import Right, only
from apps.alerts import channels, people, reach
from apps.alerts.filters import DeliveryFilter
from apps.alerts.kinds import Severity
from apps.alerts.models import Channel, Delivery
from apps.alerts.transports import TRANSPORTS
from apps.alerts.transports.fields import PhoneField
from apps.alerts.views.reach import editable
from apps.projects.viewsets import TenantModelViewSet, TenantViewSet, area_key
from apps.web.api import Moment, validated


class DeliverySerializer(serializers.ModelSerializer):
    due = Moment(source="due_ts")
    started = Moment(source="started_ts", allow_null=True)

    class Meta:
        model = Delivery
        fields = [
            *("id", "alert", "event", "transport", "channel", "recipient", "attempt"),
            *("state", "error", "is_last", "due", "started"),
        ]


class Deliveries(mixins.ListModelMixin, TenantViewSet):
    queryset = Delivery.objects.none()
    serializer_class = DeliverySerializer
    filterset_class = DeliveryFilter


class ChannelSerializer(serializers.ModelSerializer):
    transport = serializers.ChoiceField(list(TRANSPORTS))
    settings = serializers.DictField(help_text="The transport's own. No secret is given back.")
    severities = serializers.ListField(
        child=serializers.ChoiceField(Severity.choices), min_length=1, max_length=4, required=False
    )
    area = area_key()

    class Meta:
        model = Channel
        exclude = ["project", "sealed", "sounding_until_ts"]
        read_only_fields = ["address", "poll_error"]

    def to_representation(self, channel: Channel) -> dict[str, Any]:
        self.fields["settings"].write_only = True
        return super().to_representation(channel) | {"settings": channels.plain_settings(channel)}

    def validate_transport(self, transport: str) -> str:
        if isinstance(self.instance, Channel) and transport != self.instance.transport:
            raise serializers.ValidationError("A channel keeps its transport.")
        return transport


@only(Right.MANAGE)
class Channels(TenantModelViewSet):
    queryset = Channel.objects.none()
    serializer_class = ChannelSerializer

    def create(self, request: Any, *_: Any, **__: Any) -> Response:
        """A webhook's `settings.secret` is given this once."""
        fields = validated(ChannelSerializer, request.data)
        channel = Channel(project=request.project, transport=fields.pop("transport"))
        made = ChannelSerializer(channels.save(channel, request.user, **fields)).data
        made["settings"] |= {name: x for name, x in channel.settings.items() if name == "secret"}
        return Response(made, 201)

    def perform_update(self, serializer: Any) -> None:
        channels.save(serializer.instance, self.request.user, **serializer.validated_data)

    def perform_destroy(self, instance: Any) -> None:
        channels.delete(instance, self.request.user)

    @extend_schema(request=None, responses={202: DeliverySerializer(many=True)})
    @action(["post"], detail=True, pagination_class=None)
    def test(self, request: Any, **_: Any) -> Response:
        """SMS and email go to the caller. The result appears among the deliveries."""
        queued = channels.test(self.get_object(), request.user)
        return Response(DeliverySerializer(queued, many=True).data, 202)


class ContactSerializer(serializers.Serializer):
    phone = serializers.CharField(allow_blank=True, max_length=40)
    by_email = serializers.BooleanField(default=True)

    def validate_phone(self, phone: str) -> str:
        return PhoneField(required=False).clean(phone)


@only(Right.RESPOND)
class OneContact(APIView):
    """For the person, an owner, or a manager of all their projects. The id is their `member`."""

    serializer_class = ContactSerializer

    def get(self, request: Any, pk: int, **_: Any) -> Response:
        return Response(ContactSerializer(editable(request, pk).contact).data)

    def put(self, request: Any, pk: int, **_: Any) -> Response:
        person, fields = editable(request, pk), validated(ContactSerializer, request.data)
        return Response(ContactSerializer(people.set_contact(person, request.user, **fields)).data)


class PathSerializer(serializers.Serializer):
    name = serializers.CharField(source="label")
    is_failing = serializers.BooleanField()


class HearerSerializer(serializers.Serializer):
    member = serializers.IntegerField(source="person.member.pk")
    name = serializers.CharField(source="person.user")
    step = serializers.IntegerField(allow_null=True)
    paths = PathSerializer(many=True)
    browser = serializers.CharField(help_text="`armed`, `silent`, or empty if none is open.")


class ReachSerializer(serializers.Serializer):
    level = serializers.ChoiceField(["people", "shared", "browser", "nobody"])
    warning = serializers.CharField()
    people = HearerSerializer(source="hearers", many=True)
    shared = PathSerializer(many=True)


class WhoWouldHear(APIView):
    """Who would hear of a dig that began now, and how."""

    serializer_class = ReachSerializer

    def get(self, request: Any, **_: Any) -> Response:
        return Response(ReachSerializer(reach.now(request.project)).data)
