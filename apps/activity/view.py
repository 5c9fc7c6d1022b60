"""The part of a project's activity that is being looked at: a time range, an area, an activity."""

import time
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from apps.recordings.models import Coverage, Recording, Span, overlapping
from apps.web import times

MAX_DAYS = 400
_LIVE_WINDOW_S = 15 * 60


@dataclass(frozen=True)
class View:
    start_ts: float
    end_ts: float
    area: int | None = None
    label: str = ""

    def spans(self) -> QuerySet[Span]:
        """Rejected ones too."""
        rows = Span.objects.filter(self._where())
        return rows.filter(label=self.label) if self.label else rows

    def standing_spans(self) -> QuerySet[Span]:
        return self.spans().exclude(decision=Span.Decision.REJECTED)

    def coverage(self) -> QuerySet[Coverage]:
        return Coverage.objects.filter(self._where())

    def _where(self) -> Q:
        where = overlapping(self.start_ts, self.end_ts)
        return where & Q(recording__area=self.area) if self.area else where


def latest() -> tuple[float, float]:
    """What to show before anyone chooses: the recording that came in last, or else today."""
    now = time.time()
    if not (
        recording := Recording.objects.filter(start_ts__isnull=False, duration_s__gt=0).first()
    ):
        return times.day_bounds(times.local(now).date())
    start_ts, end_ts = recording.extent
    if recording.is_live and now - end_ts < _LIVE_WINDOW_S:
        start_ts, end_ts = max(start_ts, now - _LIVE_WINDOW_S), max(end_ts, now, start_ts + 60)
    margin_s = (end_ts - start_ts) / 50
    return start_ts - margin_s, end_ts + margin_s
