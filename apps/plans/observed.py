"""What was found, and what could have been, over one stretch of time."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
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

    def __init__(
        self, project: Project, start_ts: float, end_ts: float, only: Collection[str] | None = None
    ) -> None:
        view, self.project = View(start_ts, end_ts), project
        found = packed.in_view(view, lambda source: source.area, only)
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

    def work(self, area: int | None, labels: Collection[str], window: Interval) -> np.ndarray:
        own = (x for (at, label), x in self.found.items() if label in labels and may_meet(area, at))
        return within(own, [window])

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


def joined(found: np.ndarray, gap_s: float = 0) -> np.ndarray:
    """As `spans.union`, for starts and ends that are an array's rows."""
    if not found.size:
        return found
    order = found[0].argsort(kind="stable")
    starts, reach = found[0, order], np.maximum.accumulate(found[1, order])
    is_first = np.r_[True, starts[1:] > reach[:-1] + gap_s]
    return np.stack([starts[is_first], reach[np.roll(is_first, -1)]])


def length_s(found: np.ndarray) -> float:
    starts, ends = joined(found)
    return float((ends - starts).sum())


def within(found: Iterable[np.ndarray], windows: Sequence[Interval]) -> np.ndarray:
    parts = (x.compress((x[0] < b) & (x[1] > a), 1).clip(a, b) for x in found for a, b in windows)
    return np.concatenate([np.zeros((2, 0)), *parts], 1)


def listed(found: np.ndarray) -> list[Interval]:
    return list(zip(*found.tolist(), strict=True))
