"""The Gantt chart's data: lanes of sound, cameras, steps and crews, and what was not recorded."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from apps.activity.view import View
from apps.crews import totals
from apps.crews.models import SLOT_S
from apps.projects.models import WHOLE_SITE, Area, Project
from apps.recordings.models import SOUND, STEPS, Coverage, Sensor, Span, overlapping
from ml import spans
from ml.motion.classes import NOT_WORN
from ml.spans import Interval

_UNCHECKED = Span.Decision.NONE
_PIXELS = 600  # past this many in a row, spans closer than one of these are drawn as one bar


@dataclass
class Bar:
    start_ts: float
    end_ts: float
    busy_s: float
    count: int
    span: int | None  # None if it stands for several
    decision: str
    people: int = 0  # on a wearable's lane


@dataclass(frozen=True)
class Row:
    label: str
    bars: list[Bar]


@dataclass(frozen=True)
class Lane:
    area: int | None
    name: str
    rows: list[Row]
    unrecorded: list[Interval]
    is_camera: bool = False
    is_steps: bool = False
    is_worn: bool = False


@dataclass(frozen=True)
class Timeline:
    start_ts: float
    end_ts: float
    lanes: list[Lane]
    out_of_hours: list[Interval]


def build(project: Project, view: View, first: Sequence[Lane] = ()) -> Timeline:
    whole = view.start_ts, view.end_ts
    lanes = [*first, *_areas(view), *_cameras(view), *_steps(view), *_crews(view)]
    return Timeline(*whole, lanes, project.out_of_hours(*whole))


def _areas(view: View) -> list[Lane]:
    heard, rows = _gathered(view, view.heard(), view.spans().filter(recording__sense=SOUND), "area")
    areas = Area.objects.filter(pk=view.area) if view.area else Area.objects.all()
    names: dict[int | None, str] = dict(areas.values_list("pk", "name"))
    if None in heard or None in rows or not names:
        names = {None: WHOLE_SITE} | names
    return [Lane(area, name, rows[area], _gaps(view, heard[area])) for area, name in names.items()]


def _cameras(view: View) -> list[Lane]:
    seen = view.spans().exclude(recording__sense__in=[SOUND, STEPS])
    watched, rows = _gathered(view, view.watched(), seen, "sensor")
    here = Q(area=view.area) if view.area else Q()
    cameras = Sensor.objects.exclude(sense=SOUND).filter(
        here | Q(pk__in={*watched, *rows} - {None})
    )
    lanes: list[tuple[int | None, int | None, str]] = [
        (camera.pk, camera.area_id, f"Camera: {camera.name}") for camera in cameras
    ]
    if None in watched or None in rows:
        lanes.append((None, None, "Removed cameras"))
    return [Lane(area, name, rows[pk], _gaps(view, watched[pk]), True) for pk, area, name in lanes]


def _steps(view: View) -> list[Lane]:
    found = view.spans().filter(recording__sense=STEPS)
    seen, rows = _gathered(view, view.inspected(), found, "area")
    names: dict[int | None, str] = {None: WHOLE_SITE}
    names.update(Area.objects.values_list("pk", "name"))
    return [
        Lane(area, f"Work steps: {name}", rows[area], _gaps(view, seen[area]), is_steps=True)
        for area, name in names.items()
        if area in seen or area in rows
    ]


def _crews(view: View) -> list[Lane]:
    """A bar is a quarter of an hour, and is as strong as that activity's share of it."""
    bars: dict[str, dict[str, list[Bar]]] = defaultdict(lambda: defaultdict(list))
    seen: dict[str, list[Interval]] = defaultdict(list)
    for crew, start, total in () if view.area else totals.by_slot(view.start_ts, view.end_ts):
        seen[crew].append((start, end := start + SLOT_S))
        for label, seconds in total.activities.items():
            busy_s = seconds / total.people
            bars[crew][label].append(Bar(start, end, busy_s, 1, None, _UNCHECKED, total.people))
    return [_worn(view, f"Crew: {crew}", bars[crew], seen[crew]) for crew in sorted(seen)]


def of_wearer(view: View, name: str, theirs: QuerySet[Span]) -> Lane:
    """Time when it was not worn is unknown, as a gap is."""
    found = theirs.filter(overlapping(view.start_ts, view.end_ts)).exclude(label=NOT_WORN)
    bars, seen = defaultdict(list), []
    for label, start, end in found.values_list("label", "start_ts", "end_ts"):
        bars[label].append(Bar(start, end, end - start, 1, None, _UNCHECKED, 1))
        seen.append((start, end))
    return _worn(view, name, bars, spans.union(seen, spans.TOUCH_S))


def _worn(view: View, name: str, bars: dict[str, list[Bar]], seen: list[Interval]) -> Lane:
    pixel_s = (view.end_ts - view.start_ts) / _PIXELS
    shown = [label for label in sorted(bars) if view.label in ("", label)]
    rows = [Row(label, _fitted(bars[label], pixel_s)) for label in shown]
    return Lane(None, name, rows, _gaps(view, seen), is_worn=True)


def _gathered(
    view: View, coverage: QuerySet[Coverage], found: QuerySet[Span], by: str
) -> tuple[dict[int | None, list[Interval]], dict[int | None, list[Row]]]:
    """Covered time and rows of bars, by a field of their recordings."""
    covered: dict[int | None, list[Interval]] = defaultdict(list)
    for key, start, end in coverage.values_list(f"recording__{by}", "start_ts", "end_ts"):
        covered[key].append((start, end))
    bars: dict[tuple[str, int | None], list[Bar]] = defaultdict(list)
    columns = (f"recording__{by}", "label", "start_ts", "end_ts", "pk", "decision")
    for key, label, start, end, pk, decision in found.values_list(*columns):
        bars[label, key].append(Bar(start, end, end - start, 1, pk, decision))
    rows: dict[int | None, list[Row]] = defaultdict(list)
    for label, key in sorted(bars, key=lambda pair: pair[0]):
        rows[key].append(
            Row(label, _fitted(bars[label, key], (view.end_ts - view.start_ts) / _PIXELS))
        )
    return covered, rows


def _gaps(view: View, covered: list[Interval]) -> list[Interval]:
    return spans.subtract([(view.start_ts, view.end_ts)], covered)


def _fitted(bars: list[Bar], pixel_s: float) -> list[Bar]:
    if len(bars) <= _PIXELS / 4:
        return bars
    fitted: list[Bar] = []
    for bar in bars:
        if bar.decision == Span.Decision.REJECTED:
            continue
        if fitted and bar.start_ts - (last := fitted[-1]).end_ts < pixel_s:
            last.busy_s += min(bar.busy_s, max(0, bar.end_ts - max(bar.start_ts, last.end_ts)))
            last.end_ts, last.count = max(last.end_ts, bar.end_ts), last.count + 1
            last.span, last.decision = None, Span.Decision.NONE
        else:
            fitted.append(bar)
    return fitted
