"""Writing down what a model found. Writing it twice changes nothing, and people's decisions stand.

Spans here are in Unix seconds. Call these inside the job's `commit`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from uuid import UUID

from django.db.models import QuerySet

from apps.recordings.models import JITTER_S, Coverage, ModelVersion, Recording, Span
from ml import spans
from ml.spans import TOUCH_S, Interval

_SLIVER_S = 1.0  # less than this, left beside a decided span, is the same sound found again


def add_spans(
    recording: Recording, found: Sequence[spans.Span], model: ModelVersion, analysis: UUID | None
) -> None:
    """Join the findings to those of the same analysis that they touch. A live chunk has none."""
    if not found:
        return
    first, last = min(s.start_s for s in found) - TOUCH_S, max(s.end_s for s in found) + TOUCH_S
    mine = _undecided(recording).filter(end_ts__gte=first, start_ts__lte=last)
    rows = {row: as_found(row) for row in (mine.filter(analysis=analysis) if analysis else mine)}
    fresh = []
    for whole in spans.merge([*rows.values(), *_undecided_parts(recording, found, first, last)]):
        fields = {"start_ts": whole.start_s, "end_ts": whole.end_s, "label": whole.label}
        fields |= {f"found_{name}": value for name, value in fields.items()}
        fields |= {"score": whole.score, "model": model}
        parts = [row.pk for row, span in rows.items() if span.overlaps(whole)]
        if not parts:
            fresh.append(
                Span(project=recording.project, recording=recording, analysis=analysis, **fields)
            )
        elif whole not in rows.values() or len(parts) > 1:
            Span.objects.filter(pk=parts[0]).update(**fields)  # a growing bar keeps its id
            Span.objects.filter(pk__in=parts[1:]).delete()
    Span.objects.bulk_create(fresh)
    recording.note_new_spans()


def clear_earlier(
    recording: Recording, analysis: UUID | None, start_ts: float, end_ts: float
) -> None:
    """Drop what earlier analyses found, only as far as this one has come."""
    earlier = _undecided(recording).exclude(analysis=analysis)
    earlier = earlier.filter(end_ts__gt=start_ts, start_ts__lt=end_ts)
    earlier.filter(end_ts__lte=end_ts + TOUCH_S).delete()
    earlier.update(start_ts=end_ts, found_start_ts=end_ts)
    recording.note_new_spans()


def add_coverage(recording: Recording, heard: Sequence[Interval]) -> None:
    for start_ts, end_ts in spans.union(heard, JITTER_S):
        near = Coverage.objects.filter(
            recording=recording,
            end_ts__gte=start_ts - JITTER_S,
            start_ts__lte=end_ts + JITTER_S,
        )
        edges = [start_ts, end_ts, *(ts for row in near for ts in (row.start_ts, row.end_ts))]
        near.delete()
        Coverage.objects.create(
            project=recording.project, recording=recording, start_ts=min(edges), end_ts=max(edges)
        )


def found_between(recording: Recording, start_ts: float, end_ts: float) -> list[spans.Span]:
    """What the model has already found there, whatever people have made of it since."""
    rows = Span.objects.filter(recording=recording, end_ts__gt=start_ts, start_ts__lt=end_ts)
    return [as_found(row) for row in rows.exclude(found_label="")]


def as_found(row: Span) -> spans.Span:
    return spans.Span(
        row.found_label, row.found_start_ts or 0, row.found_end_ts or 0, row.score or 0
    )


def _undecided(recording: Recording) -> QuerySet[Span]:
    return Span.objects.filter(recording=recording, decision=Span.Decision.NONE)


def _undecided_parts(
    recording: Recording, found: Sequence[spans.Span], first: float, last: float
) -> Iterator[spans.Span]:
    """A decision settles what the model had said, and no more, so undoing it loses nothing."""
    decided = Span.objects.filter(recording=recording).exclude(decision=Span.Decision.NONE)
    settled = list(map(as_found, decided.filter(found_end_ts__gte=first, found_start_ts__lte=last)))
    for span in found:
        holes = [(other.start_s, other.end_s) for other in settled if other.overlaps(span)]
        for start_s, end_s in spans.subtract([(span.start_s, span.end_s)], holes):
            if not holes or end_s - start_s >= _SLIVER_S:
                yield replace(span, start_s=start_s, end_s=end_s)
