"""The socket's events, for scripts that poll."""

from django_filters import rest_framework as filters
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin

from apps.live.models import Event
from apps.projects.viewsets import TenantViewSet
from apps.web.filters import IntegerFilter


class EventSerializer(serializers.ModelSerializer):
    class Meta:
        model = Event
        fields = ["number", "kind", "data", "at"]


class EventFilter(filters.FilterSet):
    after = IntegerFilter("number", "gt")


class Events(ListModelMixin, TenantViewSet):
    queryset = Event.objects.none()
    serializer_class = EventSerializer
    filterset_class = EventFilter
