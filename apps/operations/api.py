"""The API for an organisation's limits, export and erasure."""

from typing import Any

from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.accounts.access import Right, only
from apps.accounts.models import Organisation
from apps.operations import tenants
from apps.recordings import quotas
from apps.web import streaming
from apps.web.api import validated


class LimitsSerializer(serializers.ModelSerializer):
    stored_bytes = serializers.SerializerMethodField()

    class Meta:
        model = Organisation
        fields = [*tenants.LIMITS, "stored_bytes"]

    def get_stored_bytes(self, organisation: Organisation) -> int:
        return quotas.usage(organisation).stored_bytes


class ErasureSerializer(serializers.Serializer):
    name = serializers.CharField(help_text="The organisation's, to confirm.")


@only(Right.OPERATE)
class Limits(generics.RetrieveUpdateAPIView):
    """Null is no limit."""

    request: Any
    queryset = Organisation.objects.all()
    serializer_class = LimitsSerializer

    def perform_update(self, serializer: Any) -> None:
        tenants.set_limits(serializer.instance, self.request.user, **serializer.validated_data)


@only(Right.OWN)
class Export(APIView):
    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Any, org: str) -> HttpResponseBase:
        """All of the organisation's rows and files."""
        return streaming.archive(f"{org}.zip", tenants.export(request.organisation, request.user))


@only(Right.OWN)
class Erase(APIView):
    @extend_schema(request=ErasureSerializer, responses={204: None})
    def post(self, request: Any, org: str) -> Response:
        """For good, signed reports included."""
        tenants.erase(
            request.organisation, request.user, **validated(ErasureSerializer, request.data)
        )
        return Response(status=204)
