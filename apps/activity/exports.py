"""Spans and totals as spreadsheet rows."""

from collections.abc import Iterator, Sequence

from django.db.models import QuerySet

from apps.activity.totals import Day
from apps.projects.models import WHOLE_SITE, Project
from apps.recordings.models import Span
from apps.web.times import iso

Rows = Iterator[Sequence[object]]


def span_rows(project: Project, spans: QuerySet[Span]) -> Rows:
    yield (
        *("start", "end", "seconds", "area", "activity", "decision", "decided_by"),
        *("found_activity", "found_start", "found_end", "score", "model", "recording"),
    )
    rows = spans.values_list(
        *("start_ts", "end_ts", "recording__area__name", "label", "decision", "decided_by"),
        *("found_label", "found_start_ts", "found_end_ts", "score", "model__version"),
        "recording__name",
    )
    zone = project.zone  # the reply is streamed after the request has left the project's zone
    for start, end, area, *said, found_start, found_end, score, model, name in rows.iterator():
        times = [iso(ts, zone) if ts else "" for ts in (start, end, found_start, found_end)]
        yield (
            *(*times[:2], round(end - start, 2), area or WHOLE_SITE, *said),
            *(*times[2:], score and round(score, 3), model, name),
        )


def total_rows(days: Sequence[Day]) -> Rows:
    """A day with no recording has one row, with no activity and no figure: unknown is not zero."""
    yield "day", "recorded_seconds", "activity", "seconds", "watched_seconds"
    for day in days:
        for label, seconds in day.activities.items() or [("", 0 if day.is_known else "")]:
            yield day.day.isoformat(), day.recorded_s, label, seconds, day.watched_s
