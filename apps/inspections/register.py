"""The list of every element's current inspection, and its filters."""

from typing import Any

from django.db.models import Count, QuerySet
from django_filters import rest_framework as filters

from apps.inspections.models import Inspection
from apps.web.filters import IntegerFilter


class RegisterFilter(filters.FilterSet):
    q = filters.CharFilter("element__name", "icontains", help_text="Part of the element's name.")
    state = filters.ChoiceFilter(choices=Inspection.State.choices)
    area = IntegerFilter("element__area")
    element = IntegerFilter()


def current() -> QuerySet[Inspection]:
    return Inspection.objects.filter(is_current=True).exclude(element=None)


def filtered(query: Any) -> QuerySet[Inspection]:
    return RegisterFilter(query, current()).qs


def counts(rows: QuerySet[Inspection]) -> list[tuple[str, str, int]]:
    """Each state that some of them are in, its label, and how many."""
    found = dict(rows.order_by().values_list("state").annotate(Count("pk")))
    return [
        (state, label, found[state]) for state, label in Inspection.State.choices if state in found
    ]
