"""What was found, and what could have been, over one stretch of time."""

from collections import defaultdict
from collections.abc import Collection
from functools import reduce

import numpy as np

from apps.activity import packed
from apps.activity.view import View
from apps.plans import services
from apps.projects.models import Area, Project, may_meet
from apps.recordings import senses
from apps.recordings.models import SOUND, STEPS
from ml import spans
from ml.spans import Interval


class Observed:
    """Read once, for many tasks."""

    def __init__(self, project: Project, start_ts: float, end_ts: float) -> None:
        view, self.project = View(start_ts, end_ts), project
        found = packed.in_view(view, lambda source: source.area)
        self.found = {key: packed.standing(its)[:2] for key, its in found.items()}
        self.areas = dict(Area.objects.values_list("pk", "name"))
        self._joined = dict[tuple[str, int | None], list[Interval]]()
        self.senses = services.activities()
        for label in senses.model_in_use(SOUND).card.needs_teaching:  # which it would never hear
            self.senses.pop(label, None)
        self.covered = defaultdict[tuple[str, int | None], list[Interval]](list)
        kinds = {SOUND: view.heard(), "excavation": view.watched(), STEPS: view.inspected()}
        for sense, rows in kinds.items():
            for area, start, end in rows.values_list("recording__area", "start_ts", "end_ts"):
                self.covered[sense, area].append((start, end))

    def work(self, area: int | None, labels: Collection[str], within: Interval) -> list[Interval]:
        own = (x for (at, label), x in self.found.items() if label in labels and may_meet(area, at))
        return union(np.concatenate([np.zeros((2, 0)), *(_cut(x, within) for x in own)], 1))

    def seen_s(self, area: int | None, labels: Collection[str], time: list[Interval]) -> float:
        """Of that time: when every one of these activities could have been found."""
        for sense in {self.senses.get(label, "") for label in labels}:
            time = spans.intersect(time, self._throughout(sense, area))
        return spans.length(time)

    def _throughout(self, sense: str, area: int | None) -> list[Interval]:
        """The whole site is observed by a sensor in no area, or by one in each area."""
        if (sense, area) not in self._joined:
            each = (self.covered[sense, pk] for pk in ([] if area else self.areas))
            everywhere = reduce(spans.intersect, each, next(each, []))
            self._joined[sense, area] = spans.union([*self.covered[sense, area], *everywhere])
        return self._joined[sense, area]


def union(found: np.ndarray) -> list[Interval]:
    """Of starts and ends, which are its rows."""
    if not found.size:
        return []
    starts, ends = found[:, found[0].argsort()]
    reach = np.maximum.accumulate(ends)
    is_first = np.r_[True, starts[1:] > reach[:-1]]
    lasts = reach[np.roll(is_first, -1)]
    return list(zip(starts[is_first].tolist(), lasts.tolist(), strict=True))


def _cut(found: np.ndarray, within: Interval) -> np.ndarray:
    return found[:, (found[0] < within[1]) & (found[1] > within[0])].clip(*within)
