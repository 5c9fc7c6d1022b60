"""The Gantt chart's data: lanes of sound, cameras, steps and crews, and what was not recorded."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import Q, QuerySet

from apps.activity import packed
from apps.activity.view import View
from apps.crews import totals
from apps.crews.models import SLOT_S
from apps.projects.models import WHOLE_SITE, Area, Project
from apps.recordings.models import SOUND, STEPS, Sensor, Span, intervals_by, overlapping
from ml import spans
from ml.motion.classes import NOT_WORN
from ml.spans import Interval

_PIXELS = 600  # past this many in a row, spans closer than one of these are drawn as one bar


Bar = dict[str, Any]  # as `BarSerializer` describes it
_Worn = tuple[float, float, float, int]  # start, end, busy seconds and people
Rows = dict[int | None, list["Row"]]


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

    def plain(self) -> dict[str, Any]:
        """A serializer would take longer over the bars than it took to make them."""
        lanes = [vars(lane) | {"rows": list(map(vars, lane.rows))} for lane in self.lanes]
        return vars(self) | {"lanes": lanes}


def build(project: Project, view: View, first: Sequence[Lane] = ()) -> Timeline:
    whole = view.start_ts, view.end_ts
    rows: dict[str, Rows] = defaultdict(lambda: defaultdict(list))
    for ((kind, key), label), its in sorted(
        packed.in_view(view, _lane_of).items(), key=lambda x: x[0][1]
    ):
        rows[kind][key].append(Row(label, _fitted(view, its)))
    lanes = [
        *first,
        *_areas(view, rows[SOUND]),
        *_cameras(view, rows[""]),
        *_steps(view, rows[STEPS]),
        *_crews(view),
    ]
    return Timeline(*whole, lanes, project.out_of_hours(*whole))


def _lane_of(source: packed.Source) -> tuple[str, int | None]:
    return (source.sense, source.area) if source.sense in (SOUND, STEPS) else ("", source.sensor)


def _areas(view: View, rows: Rows) -> list[Lane]:
    heard = intervals_by(view.heard(), "recording__area")
    areas = Area.objects.filter(pk=view.area) if view.area else Area.objects.all()
    names: dict[int | None, str] = dict(areas.values_list("pk", "name"))
    if None in heard or None in rows or not names:
        names = {None: WHOLE_SITE} | names
    return [Lane(area, name, rows[area], _gaps(view, heard[area])) for area, name in names.items()]


def _cameras(view: View, rows: Rows) -> list[Lane]:
    watched = intervals_by(view.watched(), "recording__sensor")
    cameras = Sensor.objects.exclude(sense=SOUND)
    if view.area:
        cameras = cameras.filter(Q(area=view.area) | Q(pk__in={*watched, *rows} - {None}))
    lanes: list[tuple[int | None, int | None, str]] = [
        (camera.pk, camera.area_id, f"Camera: {camera.name}") for camera in cameras
    ]
    if None in watched or None in rows:
        lanes.append((None, None, "Removed cameras"))
    return [Lane(area, name, rows[pk], _gaps(view, watched[pk]), True) for pk, area, name in lanes]


def _steps(view: View, rows: Rows) -> list[Lane]:
    seen = intervals_by(view.inspected(), "recording__area")
    names: dict[int | None, str] = {None: WHOLE_SITE}
    names.update(Area.objects.values_list("pk", "name"))
    return [
        Lane(area, f"Work steps: {name}", rows[area], _gaps(view, seen[area]), is_steps=True)
        for area, name in names.items()
        if area in seen or area in rows
    ]


def _crews(view: View) -> list[Lane]:
    """A bar is a quarter of an hour, and is as strong as that activity's share of it."""
    bars: dict[str, dict[str, list[_Worn]]] = defaultdict(lambda: defaultdict(list))
    seen: dict[str, list[Interval]] = defaultdict(list)
    for crew, start, total in () if view.area else totals.by_slot(view.start_ts, view.end_ts):
        seen[crew].append((start, end := start + SLOT_S))
        for label, seconds in total.activities.items():
            busy_s = seconds / total.people
            bars[crew][label].append((start, end, busy_s, total.people))
    return [_worn(view, f"Crew: {crew}", bars[crew], seen[crew]) for crew in sorted(seen)]


def of_wearer(view: View, name: str, theirs: QuerySet[Span]) -> Lane:
    """Time when it was not worn is unknown, as a gap is."""
    found = theirs.filter(overlapping(view.start_ts, view.end_ts)).exclude(label=NOT_WORN)
    bars, seen = defaultdict(list), []
    for label, start, end in found.values_list("label", "start_ts", "end_ts"):
        bars[label].append((start, end, end - start, 1))
        seen.append((start, end))
    return _worn(view, name, bars, spans.union(seen, spans.TOUCH_S))


def _worn(view: View, name: str, bars: dict[str, list[_Worn]], seen: list[Interval]) -> Lane:
    rows = []
    for label in (label for label in sorted(bars) if view.label in ("", label)):
        starts, ends, busy_s, people = np.array(bars[label], float).T
        unnumbered = np.stack([starts, ends, 0 * ends, 0 * ends])
        rows.append(Row(label, _fitted(view, unnumbered, busy_s, people)))
    return Lane(None, name, rows, _gaps(view, seen), is_worn=True)


def _gaps(view: View, covered: list[Interval]) -> list[Interval]:
    return spans.subtract([(view.start_ts, view.end_ts)], covered)


def _fitted(
    view: View,
    found: packed.Packed,
    busy_s: np.ndarray | None = None,
    people: np.ndarray | None = None,
) -> list[Bar]:
    """A wearable's bars come with their `busy_s` and `people`."""
    is_crowded = found.shape[1] > _PIXELS / 4
    starts, ends, ids, decisions = packed.standing(found) if is_crowded else found
    firsts, fresh = np.arange(len(starts)), starts
    if is_crowded:
        fresh, ends = spans.in_turn(starts, ends)
        pixel_s = (view.end_ts - view.start_ts) / _PIXELS
        firsts = np.flatnonzero(starts - np.r_[-np.inf, ends[:-1]] >= pixel_s)
    if not len(firsts):
        return []
    counts = np.diff(firsts, append=len(starts))
    busy_s = ends - fresh if busy_s is None else np.minimum(busy_s, ends - fresh)
    columns = {
        "start_ts": starts[firsts],
        "end_ts": ends[firsts + counts - 1],
        "busy_s": np.add.reduceat(busy_s, firsts),
        "count": counts,
        "span": np.where((counts == 1) & (ids[firsts] > 0), ids[firsts].astype(int), None),
        "decision": np.take(packed.DECISIONS, (decisions[firsts] * (counts == 1)).astype(int)),
        "people": 0 * counts if people is None else people[firsts].astype(int),
    }
    bars = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, bar, strict=True)) for bar in bars]
