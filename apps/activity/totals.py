"""Time spent on each activity on each local day."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from apps.activity import packed
from apps.activity.view import View
from apps.recordings.models import STEPS
from apps.web import times
from ml import spans


@dataclass(frozen=True)
class Day:
    day: date
    start_ts: float
    end_ts: float
    recorded_s: float  # time in which at least one area was heard
    watched_s: float  # time in which at least one camera was watching
    activities: dict[str, float]  # seconds; an activity that was not found is absent

    @property
    def is_known(self) -> bool:
        return bool(self.recorded_s or self.watched_s or self.activities)


def by_day(view: View) -> list[Day]:
    """Whole days, for each that the view touches.

    Two microphones that hear one drill in one area count once. Work in two areas counts twice.
    """
    days = times.days_between(view.start_ts, view.end_ts)
    edges = [*map(times.midnight_ts, days), times.day_bounds(days[-1])[1]]
    view = replace(view, start_ts=edges[0], end_ts=edges[-1])
    seconds: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(days)))
    found = packed.in_view(view, lambda source: (source.sense == STEPS, source.area))
    for ((is_steps, _), label), its in found.items():
        if not is_steps:  # a step may be a photo's instant
            seconds[label] += _between(edges, packed.standing(its))
    recorded, watched = (
        _between(edges, np.reshape(list(rows.values_list("start_ts", "end_ts")), (-1, 2)).T)
        for rows in (view.heard(), view.watched())
    )
    return [
        Day(
            day,
            edges[n],
            edges[n + 1],
            round(float(recorded[n]), 2),
            round(float(watched[n]), 2),
            {label: round(float(s[n]), 2) for label, s in sorted(seconds.items()) if s[n] > 0.005},
        )
        for n, day in enumerate(days)
    ]


def _between(edges: Sequence[float], intervals: np.ndarray) -> np.ndarray:
    """The time covered between each edge and the next. Starts, in order, and ends are its rows."""
    if not intervals.size:
        return np.zeros(len(edges) - 1)
    starts, ends = spans.in_turn(intervals[0], intervals[1])
    before = np.r_[0, np.cumsum(ends - starts)]
    begun = np.searchsorted(starts, edges)
    beyond = np.where(begun, (ends[begun - 1] - edges).clip(0), 0)
    return np.diff(before[begun] - beyond)
