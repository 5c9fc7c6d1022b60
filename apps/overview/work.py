"""The work that was found in each area, and the time in which it could have been."""

from dataclasses import dataclass

from apps.cameras.models import SENSE
from apps.plans.observed import Observed, length_s
from apps.projects.models import WHOLE_SITE
from apps.recordings.models import SOUND, STEPS
from apps.web.times import in_words
from ml import spans


@dataclass(frozen=True)
class AreaWork:
    name: str
    url: str
    heard_s: float
    watched_s: float
    activities: list[tuple[str, float]]  # the longest first

    @property
    def is_known(self) -> bool:
        return bool(self.heard_s or self.watched_s or self.activities)

    @property
    def observed(self) -> str:
        parts = {"heard": self.heard_s, "watched for digging": self.watched_s}
        return ", ".join(f"{in_words(s)} {how}" for how, s in parts.items() if s) or "Not observed"


def by_area(observed: Observed) -> list[AreaWork]:
    project, start_ts, end_ts = observed.project, observed.start_ts, observed.end_ts
    areas, found = list(observed.site.areas.items()), []
    for area, name in [(None, WHOLE_SITE), *areas]:
        heard_s, watched_s = (
            spans.length(spans.intersect([(start_ts, end_ts)], observed.covered[sense, area]))
            for sense in (SOUND, SENSE)
        )
        seconds = {
            label: length_s(its.clip(start_ts, end_ts))
            for (at, label), its in observed.found.items()
            if at == area and its.size and observed.site.senses.get(label) != STEPS
        }
        longest = sorted(seconds.items(), key=lambda pair: -pair[1])
        work = AreaWork(
            name, project.chart_url(start_ts, end_ts, area), heard_s, watched_s, longest
        )
        found += [work] * bool(area or work.is_known or not areas)
    return found
