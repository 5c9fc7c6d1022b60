"""Time spent on each activity on each local day."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from apps.activity.view import View
from apps.web import times
from ml import spans
from ml.spans import Interval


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
    work: dict[tuple[str, int], list[Interval]] = defaultdict(list)
    columns = ("label", "recording__area", "start_ts", "end_ts")
    for label, area, start_ts, end_ts in view.standing_spans().values_list(*columns):
        work[label, area].append((start_ts, end_ts))
    seconds: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(days)))
    for (label, _), intervals in work.items():
        seconds[label] += _between(edges, intervals)
    recorded, watched = (
        _between(edges, list(rows.values_list("start_ts", "end_ts")))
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


def _between(edges: Sequence[float], intervals: Sequence[Interval]) -> np.ndarray:
    """The time covered between each edge and the next."""
    if not intervals:
        return np.zeros(len(edges) - 1)
    merged = np.array(spans.union(intervals))
    so_far = np.cumsum(np.diff(merged, prepend=merged[:, :1]))
    return np.diff(np.interp(edges, merged.ravel(), so_far))
