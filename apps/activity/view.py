"""The part of a project's activity that is being looked at: a time range, an area, an activity."""

import time
from dataclasses import dataclass

from django.db.models import F, Max, Q, QuerySet

from apps.crews.models import Slot
from apps.jobs.models import Job
from apps.recordings.models import (
    SOUND,
    STEPS,
    Coverage,
    Recording,
    Span,
    of_recordings,
    overlapping,
)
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

    def covered(self) -> QuerySet[Coverage]:
        return Coverage.objects.filter(self._where())

    def heard(self) -> QuerySet[Coverage]:
        return self.covered().filter(recording__sense=SOUND)

    def watched(self) -> QuerySet[Coverage]:
        """A camera hears nothing, and a microphone sees no digging, so the two are never mixed."""
        return self.covered().exclude(recording__sense__in=[SOUND, STEPS])

    def inspected(self) -> QuerySet[Coverage]:
        return self.covered().filter(recording__sense=STEPS)

    def _where(self) -> Q:
        where = overlapping(self.start_ts, self.end_ts) & ~of_recordings(is_practice=True)
        return where & Q(recording__area=self.area) if self.area else where


def latest() -> tuple[float, float]:
    """What to show before anyone chooses: a new upload, live sound, the last recording or today."""
    now = time.time()
    placed = Recording.objects.filter(start_ts__isnull=False, duration_s__gt=0, is_practice=False)
    lately = times.local(now - _LIVE_WINDOW_S)
    new = placed.filter(Q(job__finished_at__gt=lately) | Q(job__state__in=Job.UNFINISHED))
    going_on = placed.filter(is_live=True, start_ts__gt=lately.timestamp() - F("duration_s"))
    if not (recording := new.first() or going_on.first() or placed.first()):
        worn_ts = Slot.objects.aggregate(ts=Max("start_ts", default=int(now)))["ts"]
        return times.day_bounds(times.local(worn_ts).date())
    start_ts, end_ts = recording.extent
    if recording.is_live and now - end_ts < _LIVE_WINDOW_S:
        start_ts = min([start_ts, *(each.extent[0] for each in going_on)])
        start_ts, end_ts = max(start_ts, now - _LIVE_WINDOW_S), max(end_ts, now, start_ts + 60)
    margin_s = (end_ts - start_ts) / 50
    return start_ts - margin_s, end_ts + margin_s
