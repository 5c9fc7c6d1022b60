from typing import Any

from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.response import Response

from apps.jobs import services
from apps.jobs.models import Job
from apps.projects.viewsets import TenantViewSet


class JobSerializer(serializers.ModelSerializer):
    class Meta:
        model = Job
        fields = [
            *("id", "title", "state", "progress", "error", "attempts"),
            *("created_at", "finished_at"),
        ]


class JobFilter(filters.FilterSet):
    state = filters.ChoiceFilter(choices=Job.State.choices)


class Jobs(ListModelMixin, RetrieveModelMixin, TenantViewSet):
    queryset = Job.objects.none()
    serializer_class = JobSerializer
    filterset_class = JobFilter

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def cancel(self, request: Any, **_: Any) -> Response:
        return Response(JobSerializer(services.cancel(self.get_object(), request.user)).data)

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def retry(self, request: Any, **_: Any) -> Response:
        return Response(JobSerializer(services.retry(self.get_object(), request.user)).data)
