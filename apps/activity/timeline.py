"""The Gantt chart's data: a row for each area and activity, and what was not recorded."""

from collections import defaultdict
from dataclasses import dataclass

from apps.activity.view import View
from apps.projects.models import WHOLE_SITE, Area, Project
from apps.recordings.models import Span
from ml import spans
from ml.spans import Interval

_PIXELS = 600  # past this many in a row, spans closer than one of these are drawn as one bar


@dataclass
class Bar:
    start_ts: float
    end_ts: float
    busy_s: float
    count: int
    span: int | None  # None if it stands for several
    decision: str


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


@dataclass(frozen=True)
class Timeline:
    start_ts: float
    end_ts: float
    lanes: list[Lane]
    out_of_hours: list[Interval]


def build(project: Project, view: View) -> Timeline:
    whole, pixel_s = (view.start_ts, view.end_ts), (view.end_ts - view.start_ts) / _PIXELS
    heard: dict[int | None, list[Interval]] = defaultdict(list)
    for area, start, end in view.coverage().values_list("recording__area", "start_ts", "end_ts"):
        heard[area].append((start, end))
    bars: dict[int | None, dict[str, list[Bar]]] = defaultdict(lambda: defaultdict(list))
    columns = ("recording__area", "label", "start_ts", "end_ts", "pk", "decision")
    for area, label, start, end, pk, decision in view.spans().values_list(*columns):
        bars[area][label].append(Bar(start, end, end - start, 1, pk, decision))

    areas = Area.objects.filter(pk=view.area) if view.area else Area.objects.all()
    names: dict[int | None, str] = dict(areas.values_list("pk", "name"))
    if None in heard or None in bars or not names:
        names = {None: WHOLE_SITE} | names
    lanes = [
        Lane(
            area,
            name,
            [Row(label, _fitted(row, pixel_s)) for label, row in sorted(bars[area].items())],
            spans.subtract([whole], heard[area]),
        )
        for area, name in names.items()
    ]
    return Timeline(*whole, lanes, project.out_of_hours(*whole))


def _fitted(bars: list[Bar], pixel_s: float) -> list[Bar]:
    if len(bars) <= _PIXELS / 4:
        return bars
    fitted: list[Bar] = []
    for bar in bars:
        if bar.decision == Span.Decision.REJECTED:
            continue
        if fitted and bar.start_ts - (last := fitted[-1]).end_ts < pixel_s:
            last.busy_s += max(0, bar.end_ts - max(bar.start_ts, last.end_ts))
            last.end_ts, last.count = max(last.end_ts, bar.end_ts), last.count + 1
            last.span, last.decision = None, Span.Decision.NONE
        else:
            fitted.append(bar)
    return fitted
