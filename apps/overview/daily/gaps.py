"""When each live sensor observed nothing. Wearables are told by crew, as anybody may see them."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from django.db.models import F, Max, Q

from apps.cameras.models import Camera
from apps.crews import totals
from apps.crews.models import SLOT_S, Wearing
from apps.recordings.models import Coverage, Recording, Sensor, intervals_by, overlapping
from ml import spans
from ml.spans import Interval

_LEAST_GAP_S = 120


@dataclass(frozen=True)
class Watched:
    name: str
    area: int | None
    seen_s: float
    gaps: list[Interval]
    is_hidden: bool = False  # too few of a crew streamed for their time to be told


def of(start_ts: float, end_ts: float) -> list[Watched]:
    return [*_sensors(start_ts, end_ts), *_crews(start_ts, end_ts)]


def _sensors(start_ts: float, end_ts: float) -> Iterator[Watched]:
    coverage = Coverage.objects.filter(overlapping(start_ts, end_ts))
    covered = intervals_by(coverage, "recording__sensor")
    begun = Recording.objects.filter(is_live=True, start_ts__lt=end_ts).values("sensor")
    waiting = Camera.objects.exclude(sealed="").filter(started_ts__lt=end_ts).values("pk")
    for sensor in Sensor.objects.filter(Q(pk__in=begun) | Q(pk__in=waiting)).select_related("area"):
        yield _watched(sensor.place, sensor.area_id, (start_ts, end_ts), covered[sensor.pk])


def _crews(start_ts: float, end_ts: float) -> Iterator[Watched]:
    """Those that streamed that day, or had before by somebody who is in them and has a token."""
    streams = Wearing.objects.filter(recording__is_live=True, recording__start_ts__lt=end_ts)
    still_may = Q(crew=F("wearer__crew"), wearer__token__isnull=False)
    expected = streams.filter(Q(recording__start_ts__gte=start_ts) | still_may)
    crews = expected.order_by("crew").values_list("crew").annotate(Max("recording__start_ts"))
    over = start_ts, max(min(end_ts, time.time() // SLOT_S * SLOT_S), start_ts)
    slots = list(totals.by_slot(*over)) if crews else []
    for crew, last_ts in crews:
        worn: list[Interval] = [(ts, ts + SLOT_S) for name, ts, _ in slots if name == crew]
        found = _watched(f"Crew: {crew}", None, over, worn)
        yield replace(found, is_hidden=last_ts >= start_ts and not worn)


def _watched(name: str, area: int | None, window: Interval, covered: list[Interval]) -> Watched:
    gaps = [x for x in spans.subtract([window], covered) if x[1] - x[0] >= _LEAST_GAP_S]
    return Watched(name, area, spans.length(spans.intersect([window], covered)), gaps)
