"""Gathers an inspection's recordings, marks and releases onto one line of Unix seconds."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from apps.inspections.models import Footage, Inspection, Release, Use
from apps.recordings.models import Span
from ml import spans
from ml.spans import Interval
from ml.steps.verdicts import Blind, Evidence

_LEAST_S = 0.05


@dataclass(frozen=True, kw_only=True)
class Mark(spans.Span):
    """A step, as far as it lies within the part of its recording that is used."""

    row: Span = field(compare=False)
    use: Use = field(compare=False)

    @property
    def is_persons(self) -> bool:
        return self.row.decision != Span.Decision.NONE

    @property
    def basis(self) -> str:
        if self.use.footage.kind == Footage.Kind.STATEMENT:
            return "witnessed"
        is_models = self.row.decision in (Span.Decision.NONE, Span.Decision.CONFIRMED)
        return "model" if is_models else "marked"

    @property
    def into_s(self) -> float:
        """From the start of its recording."""
        return self.start_s - self.use.footage.recording.extent[0]


@dataclass(frozen=True)
class Gathered:
    uses: list[Use]
    releases: dict[str, Release]
    marks: list[Mark]  # rejected and overruled ones too
    standing: Evidence  # with what people have marked, corrected and rejected
    found: Evidence | None  # the model's alone, if one has looked


def gather(inspection: Inspection) -> Gathered:
    uses = list(inspection.uses.select_related("footage__recording__job"))
    ready = [use for use in uses if use.footage.is_ready]
    releases = {each.step: each for each in inspection.releases.all()}
    method, activities = inspection.version.plain, set(inspection.version.activities)
    released_s = {
        place: releases[step.name].released_ts
        for place, step in enumerate(method)
        if step.name in releases
    }
    rows = [(use, row) for use in ready for row in _rows(use)]
    marks = [
        mark
        for use, row in rows
        if row.label in activities
        for mark in _clipped(use, row, row.label, row.start_ts, row.end_ts, _score(row))
    ]
    found = [
        mark
        for use, row in rows
        if row.found_label and row.found_start_ts and row.found_end_ts
        for mark in _clipped(
            use, row, row.found_label, row.found_start_ts, row.found_end_ts, row.score or 0
        )
    ]
    looked = [use for use in ready if use.footage.model]
    watched = [use for use in ready if use.is_watched]
    trusted = [u for u in looked if activities & set(u.footage.taught) and u not in watched]
    is_finished = inspection.camera_id is None

    def evidence(steps: list[Mark], by_model: list[Use], by_eye: list[Use]) -> Evidence:
        blind = _blind(ready, by_model, by_eye)
        return Evidence(steps, blind, _taught(by_model), released_s, is_finished)

    return Gathered(
        uses,
        releases,
        sorted(marks, key=lambda mark: mark.start_s),
        evidence(_standing(marks), trusted, watched),
        evidence(found, looked, []) if looked else None,
    )


def _rows(use: Use) -> list[Span]:
    return list(Span.objects.filter(recording=use.footage_id).select_related("model"))


def _score(row: Span) -> float:
    return (row.score or 0) if row.decision == Span.Decision.NONE else 1


def _clipped(
    use: Use, row: Span, label: str, start_ts: float, end_ts: float, score: float
) -> Iterator[Mark]:
    start_ts, end_ts = max(start_ts, use.extent[0]), min(end_ts, use.extent[1])
    if end_ts - start_ts >= _LEAST_S / 2:
        yield Mark(label, start_ts, end_ts, score, row=row, use=use)


def _standing(marks: list[Mark]) -> list[Mark]:
    """What a model finds in a recording after it was watched through does not count."""
    kept = [mark for mark in marks if mark.row.decision != Span.Decision.REJECTED]
    stands = set[Span]()
    for use, its in groupby(kept, lambda mark: mark.use):
        stands.update([] if use.is_watched else unopposed([mark.row for mark in its]))
    return [mark for mark in kept if mark.is_persons or mark.row in stands]


def unopposed(rows: Sequence[Span]) -> Iterator[Span]:
    """What the model found in one recording, unless a person has marked most of that time."""
    unmarked = (Span.Decision.NONE, Span.Decision.REJECTED)
    theirs = [(row.start_ts, row.end_ts) for row in rows if row.decision not in unmarked]
    for row in (row for row in rows if row.decision == Span.Decision.NONE):
        if spans.length(spans.subtract([(row.start_ts, row.end_ts)], theirs)) >= row.duration_s / 2:
            yield row


def _taught(uses: Sequence[Use]) -> list[str] | None:
    return sorted(set.intersection(*(set(use.footage.taught) for use in uses))) if uses else None


def _blind(uses: Sequence[Use], by_model: Sequence[Use], by_eye: Sequence[Use]) -> list[Blind]:
    """All time in which a step could have been done unseen, with the reason where there is one."""
    causes, clear = list[Blind](), list[Interval]()
    for use in uses:
        zero_ts, (first, last) = use.footage.recording.extent[0], use.extent
        its = [
            Blind(kind, max(zero_ts + start_s, first), min(zero_ts + end_s, last))
            for kind, start_s, end_s in use.footage.blind
            if kind == "gap" or (use not in by_eye and (kind != "unknown" or use in by_model))
        ]
        causes += (its := [each for each in its if each.end_s > each.start_s])
        if use in by_eye or use in by_model:
            last = last if use in by_eye else min(last, zero_ts + use.footage.seen_s)
            clear += spans.subtract([(first, last)], [(b.start_s, b.end_s) for b in its])
    unseen = spans.subtract([(-math.inf, math.inf)], spans.union(clear, 0.25))
    explained = [(each.start_s, each.end_s) for each in causes]
    return [
        *(
            Blind(kind, *part)
            for kind in sorted({each.kind for each in causes})
            for part in spans.intersect(
                [(each.start_s, each.end_s) for each in causes if each.kind == kind], unseen
            )
        ),
        *(Blind("unrecorded", *part) for part in spans.subtract(unseen, explained)),
    ]
