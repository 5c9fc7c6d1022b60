"""What was found, and what could have been, over one stretch of time."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import attrgetter

import numpy as np

from apps.activity import packed
from apps.activity.view import View
from apps.plans import services
from apps.projects.models import Area, Project, may_meet
from apps.recordings import senses
from apps.recordings.models import SOUND, intervals_by
from ml import spans
from ml.spans import Interval


class _Site:
    """What does not depend on the time."""

    @cached_property
    def areas(self) -> dict[int, str]:
        return dict(Area.objects.values_list("pk", "name"))

    @cached_property
    def senses(self) -> dict[str, str]:
        """By activity, but for those that would never be heard."""
        unheard = senses.model_in_use(SOUND).card.needs_teaching
        return {label: its for label, its in services.activities().items() if label not in unheard}


@dataclass(frozen=True)
class Observed:
    """Each part is read once, when first needed. `replace` gives another time at the same site."""

    project: Project
    start_ts: float
    end_ts: float
    only: Collection[str] | None = None  # activities
    site: _Site = field(default_factory=_Site)
    _joined: dict[tuple[str, int | None], list[Interval]] = field(default_factory=dict, init=False)

    @cached_property
    def found(self) -> dict[tuple[int | None, str], np.ndarray]:
        """Starts and ends, by area and activity."""
        found = packed.in_view(View(self.start_ts, self.end_ts), attrgetter("area"), self.only)
        return {key: packed.standing(its)[:2] for key, its in found.items()}

    @cached_property
    def covered(self) -> dict[tuple[str, int | None], list[Interval]]:
        """By sense and area."""
        rows = View(self.start_ts, self.end_ts).covered()
        return intervals_by(rows, "recording__sense", "recording__area")

    def work(self, area: int | None, labels: Collection[str], window: Interval) -> np.ndarray:
        own = (x for (at, label), x in self.found.items() if label in labels and may_meet(area, at))
        return within(own, [window])

    def seen_s(self, area: int | None, labels: Collection[str], time: list[Interval]) -> float:
        """Of that time: when every one of these activities could have been found."""
        for sense in {self.site.senses.get(label, "") for label in labels}:
            time = spans.intersect(time, self._throughout(sense, area))
        return spans.length(time)

    def _throughout(self, sense: str, area: int | None) -> list[Interval]:
        """The whole site is observed by a sensor in no area, or by one in each area."""
        if (sense, area) not in self._joined:
            each = (self.covered[sense, pk] for pk in ([] if area else self.site.areas))
            everywhere = reduce(spans.intersect, each, next(each, []))
            self._joined[sense, area] = spans.union([*self.covered[sense, area], *everywhere])
        return self._joined[sense, area]


def joined(found: np.ndarray, gap_s: float = 0) -> np.ndarray:
    """As `spans.union`, for starts and ends that are an array's rows."""
    if not found.size:
        return found
    starts, ends = packed.by_start(found)
    reach = np.maximum.accumulate(ends)
    breaks = np.flatnonzero(starts[1:] > reach[:-1] + gap_s)
    return np.array([starts[np.append(0, breaks + 1)], reach[np.append(breaks, -1)]])


def length_s(found: np.ndarray) -> float:
    starts, ends = joined(found)
    return float((ends - starts).sum())


def within(found: Iterable[np.ndarray], windows: Sequence[Interval]) -> np.ndarray:
    ordered = map(packed.by_start, found)
    parts = [packed.touching(x, *each).clip(*each) for x in ordered for each in windows]
    return parts[0] if len(parts) == 1 else np.concatenate([np.zeros((2, 0)), *parts], 1)


def listed(found: np.ndarray) -> list[Interval]:
    return list(zip(*found.tolist(), strict=True))
