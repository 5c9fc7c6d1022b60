"""An inspection's steps beside the required order, for the page and the PDF.

Recordings stand side by side, so days of drying between them take no room.
"""

from dataclasses import dataclass
from typing import cast

from apps.inspections.evidence import Gathered, Mark
from apps.inspections.models import Release, Use
from ml import spans
from ml.steps import laying
from ml.steps.methods import Method, Step
from ml.steps.verdicts import Finding, Verdict

_GUTTER, _LEAST_BAR = 0.8, 0.5  # in hundredths of the width, as are all places here


@dataclass(frozen=True)
class Box:
    x: float
    width: float


@dataclass(frozen=True)
class Column(Box):
    use: Use
    number: int
    unseen: list[Box]


@dataclass(frozen=True)
class Bar(Box):
    mark: Mark
    is_stray: bool


@dataclass(frozen=True)
class Row:
    step: Step
    bars: list[Bar]
    findings: list[Finding]
    release: Release | None

    @property
    def worked_s(self) -> float:
        return spans.length((bar.mark.start_s, bar.mark.end_s) for bar in self.bars)

    @property
    def fails(self) -> bool:
        return any(finding.fails for finding in self.findings)

    @property
    def is_held(self) -> bool:
        return any(finding.kind == "hold_point" for finding in self.findings)

    @property
    def is_met(self) -> bool:
        return bool(self.bars) and not (self.findings or any(bar.is_stray for bar in self.bars))


@dataclass(frozen=True)
class Timeline:
    columns: list[Column]
    rows: list[Row]


def lay(method: Method, gathered: Gathered, verdict: Verdict) -> Timeline:
    columns = _columns(gathered)
    places = {id(mark): place for place, its in enumerate(verdict.placed) for mark in its}
    homes = laying.homes(method)
    bars: list[list[Bar]] = [[] for _ in method]
    for mark in sorted(cast(list[Mark], gathered.standing.steps), key=lambda mark: mark.start_s):
        column = columns[mark.use.pk]
        box = _within(column, mark.use, mark.start_s, mark.end_s)
        width = max(box.width, min(_LEAST_BAR, column.width))
        x = min(box.x, column.x + column.width - width)
        place = places.get(id(mark), homes[mark.label])
        bars[place].append(Bar(x, width, mark, id(mark) not in places))
    rows = [
        Row(
            step,
            bars[place],
            [
                each
                for each in verdict.findings
                if each.step == step.name or homes.get(each.step) == place
            ],
            gathered.releases.get(step.name),
        )
        for place, step in enumerate(method)
    ]
    return Timeline(list(columns.values()), rows)


def _columns(gathered: Gathered) -> dict[int, Column]:
    """Half of the width is shared equally, so that a photo beside an hour's video still shows."""
    uses = [use for use in gathered.uses if use.footage.is_ready and _length_s(use) > 0]
    whole_s, gutter = sum(map(_length_s, uses)), min(_GUTTER, 20 / max(len(uses), 1))
    room, x, columns = 100 - gutter * (len(uses) - 1), 0.0, {}
    blind = [(each.start_s, each.end_s) for each in gathered.standing.blind]
    for use in uses:
        box = Box(x, room * (1 / len(uses) + _length_s(use) / whole_s) / 2)
        hidden = spans.intersect([use.extent], blind) if use.footage.is_moving else []
        unseen = [_within(box, use, *part) for part in spans.union(hidden, _length_s(use) / 500)]
        columns[use.pk] = Column(box.x, box.width, use, gathered.uses.index(use) + 1, unseen)
        x += box.width + gutter
    return columns


def _length_s(use: Use) -> float:
    return use.extent[1] - use.extent[0]


def _within(column: Box, use: Use, start_ts: float, end_ts: float) -> Box:
    scale = column.width / _length_s(use)
    return Box(column.x + (start_ts - use.extent[0]) * scale, (end_ts - start_ts) * scale)
