"""Who may see one person's activity, and the record that they did."""

from collections.abc import Mapping
from typing import Any

from django.core.cache import cache
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet

from apps.accounts.access import Right
from apps.crews.models import Wearer, Wearing
from apps.projects.services import audit
from apps.recordings.models import Span, personal

LEAST_PEOPLE = 3
_LEAST_SHARE = 0.2  # of the longest time, or a person hides nobody and only thins the mean
_ONE_LOOK_S = 600  # a chart fetches itself again and again


def people(seconds: Mapping[int, float]) -> int:
    """Those who count in a total of their time."""
    most = max(seconds.values(), default=0)
    return sum(each > _LEAST_SHARE * most for each in seconds.values())


def open_to(request: Any) -> QuerySet[Wearing]:
    rows = Wearing.objects.exclude(recording=None).select_related("wearer", "recording__job")
    return rows if Right.PERSONAL in request.rights else rows.filter(uploader=request.user)


def spans_of(request: Any, wearer: Wearer) -> QuerySet[Span]:
    """All of theirs with the right, and otherwise those of the caller's own files."""
    allowed = open_to(request).filter(wearer=wearer)
    if Right.PERSONAL not in request.rights and not allowed.exists():
        raise PermissionDenied
    note_look(request, wearer)
    with personal():
        return Span.objects.filter(recording__in=allowed.values("recording"))


def note_look(request: Any, wearer: Wearer) -> None:
    if cache.add(f"look:{request.user.pk}:{wearer.pk}", True, _ONE_LOOK_S):
        audit(wearer.project, request.user, "looked at a wearer's activity", wearer.pseudonym)
