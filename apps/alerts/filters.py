"""Narrowing down alerts and deliveries, for the pages and the API alike."""

from datetime import date
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import Q, QuerySet
from django_filters import rest_framework as filters

from apps.alerts import kinds
from apps.alerts.kinds import Severity
from apps.alerts.models import Alert, Delivery
from apps.web import times
from apps.web.filters import IntegerFilter

_DAY = {
    "widget": forms.DateInput({"type": "date"}),
    "validators": [MinValueValidator(date(2000, 1, 1)), MaxValueValidator(date(2199, 1, 1))],
}


class AlertFilter(filters.FilterSet):
    q = filters.CharFilter(method="holding", label="Words", max_length=200)
    state = filters.MultipleChoiceFilter(choices=Alert.State.choices, distinct=False)
    is_alarm = filters.BooleanFilter()
    kind = filters.CharFilter(label="Kind")
    severity = filters.ChoiceFilter(
        choices=Severity.choices, method="of_severity", label="Severity", empty_label="Any"
    )
    area = IntegerFilter(label="Area")
    subject = filters.CharFilter(method="about", label="Subject")
    since = filters.DateFilter(method="from_day", label="From", **_DAY)
    until = filters.DateFilter(method="to_day", label="To", **_DAY)

    def holding(self, alerts: QuerySet, _: str, words: str) -> QuerySet:
        names = ("title", "summary", "breach", "place", "note")
        return alerts.filter(Q(*((f"{name}__icontains", words) for name in names), _connector=Q.OR))

    def about(self, alerts: QuerySet, _: str, subject: str) -> QuerySet:
        """Never a person, or anybody could list one wearer's falls."""
        return alerts.filter(subject=subject, person="")

    def of_severity(self, alerts: QuerySet, _: str, severity: str) -> QuerySet:
        return alerts.filter(kind__in=kinds.of(severity))

    def from_day(self, alerts: QuerySet, _: str, day: Any) -> QuerySet:
        return alerts.filter(end_ts__gte=times.day_bounds(day)[0])

    def to_day(self, alerts: QuerySet, _: str, day: Any) -> QuerySet:
        return alerts.filter(start_ts__lt=times.day_bounds(day)[1])


class DeliveryFilter(filters.FilterSet):
    alert = IntegerFilter()
    channel = IntegerFilter()
    state = filters.MultipleChoiceFilter(choices=Delivery.State.choices, distinct=False)
