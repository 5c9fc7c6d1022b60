"""The API's shapes for organisations, projects and people."""

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from apps.accounts.api import UserSerializer
from apps.accounts.models import AuditEntry, Organisation
from apps.projects import hours
from apps.projects.models import Area, Assignment, Invitation, Project
from apps.projects.roles import Role

_CLOCK = {"type": "string", "example": "08:00"}
_SHIFT = {"day": {"type": "string", "enum": list(hours.DAYS)}, "start": _CLOCK, "end": _CLOCK}


@extend_schema_field({"type": "array", "items": {"type": "object", "properties": _SHIFT}})
class Shifts(serializers.JSONField):
    pass


class Roles(serializers.ListField):
    child = serializers.ChoiceField(Role.choices)


class OrganisationSerializer(serializers.ModelSerializer):
    class Meta:
        model = Organisation
        fields = ["slug", "name"]
        read_only_fields = ["slug"]


class NetworksSerializer(serializers.Serializer):
    networks = serializers.ListField(child=serializers.CharField(max_length=50))


class ProjectSerializer(serializers.ModelSerializer):
    working_hours = Shifts(required=False, validators=[hours.validate])

    class Meta:
        model = Project
        fields = [
            "slug",
            "name",
            "time_zone",
            "working_hours",
            "hot_work_needs_permit",
            "is_demo",
            "last_event",
        ]
        read_only_fields = ["slug", "is_demo", "last_event"]


class AreaSerializer(serializers.ModelSerializer):
    class Meta:
        model = Area
        fields = ["id", "name"]


class AssignmentSerializer(serializers.ModelSerializer):
    user = UserSerializer(source="member.user", read_only=True)
    roles = Roles(allow_empty=False)

    class Meta:
        model = Assignment
        fields = ["id", "user", "roles"]


class InvitationSerializer(serializers.ModelSerializer):
    """To own the organisation."""

    roles = Roles(read_only=True)
    link = serializers.CharField(
        read_only=True, allow_null=True, help_text="Given once, if no mail was sent."
    )

    class Meta:
        model = Invitation
        fields = ["id", "email", "roles", "expires_at", "link"]
        read_only_fields = ["expires_at"]


class ProjectInvitationSerializer(InvitationSerializer):
    """To join the project."""

    roles = Roles(allow_empty=False)


class NewOrganisationSerializer(OrganisationSerializer):
    email = serializers.EmailField(write_only=True, max_length=254, help_text="Its owner's.")
    link = serializers.CharField(read_only=True, allow_null=True)

    class Meta(OrganisationSerializer.Meta):
        fields = ["id", "slug", "name", "email", "link"]


class PasswordLinkSerializer(serializers.Serializer):
    email = serializers.EmailField(write_only=True)
    link = serializers.CharField(read_only=True)


class AuditSerializer(serializers.ModelSerializer):
    class Meta:
        model = AuditEntry
        fields = ["id", "at", "actor", "action", "detail", "project_name"]
