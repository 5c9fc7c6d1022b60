"""What a person makes of a span. What the model found is kept beside it, and can be restored."""

import copy
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone

from apps.accounts.models import User
from apps.live.events import publish
from apps.projects.services import audit
from apps.recordings import senses
from apps.recordings.models import Recording, Span
from apps.web.times import iso
from ml import spans
from ml.spans import TOUCH_S

Decision = Span.Decision
_SHORTEST_S = 0.05
_SLACK_S = 1.0  # a time typed to the second may lie just outside the recording


def add(recording: Recording, actor: User, label: str, start_ts: float, end_ts: float) -> Span:
    span = Span(project=recording.project, recording=recording)
    return correct(span, actor, label=label, start_ts=start_ts, end_ts=end_ts)


def correct(span: Span, actor: User, **fields: Any) -> Span:
    """Relabel or trim. With no fields, or with the model's own, this confirms the span."""
    for name, value in fields.items():
        setattr(span, name, value)
    _fit(span)
    if span.found_start_ts is None or span.found_end_ts is None:
        return _save(span, actor, Decision.ADDED)
    moved_s = max(abs(span.start_ts - span.found_start_ts), abs(span.end_ts - span.found_end_ts))
    is_same = span.label == span.found_label and moved_s <= TOUCH_S
    return _save(span, actor, Decision.CONFIRMED if is_same else Decision.CORRECTED)


def narrow(span: Span, start_ts: float, end_ts: float) -> None:
    """A bar grows while a person looks at it. What they were not shown becomes a span apart."""
    if span.decision != Decision.NONE:
        return
    if end_ts <= span.start_ts or span.end_ts <= start_ts:
        raise ValidationError("A new analysis has moved this span. Open it again.")
    for first, last in spans.subtract([(span.start_ts, span.end_ts)], [(start_ts, end_ts)]):
        if last - first >= _SHORTEST_S:
            rest = copy.copy(span)
            rest.pk = None
            _place(rest, first, last)
    _place(span, max(span.start_ts, start_ts), min(span.end_ts, end_ts))


def _place(span: Span, start_ts: float, end_ts: float) -> None:
    span.start_ts = span.found_start_ts = start_ts
    span.end_ts = span.found_end_ts = end_ts
    span.save()


def reject(span: Span, actor: User) -> Span:
    return _save(span, actor, Decision.REJECTED)


def undo(span: Span, actor: User) -> Span | None:
    """Back to what the model found: nothing, for a span that a person added."""
    _record(span, actor, "undid a decision")
    if span.found_start_ts is None or span.found_end_ts is None:
        span.delete()
        return None
    span.label = span.found_label
    span.start_ts = span.found_start_ts
    span.end_ts = span.found_end_ts
    span.decision, span.decided_by, span.decided_at = Decision.NONE, "", None
    span.save()
    return span


def _fit(span: Span) -> None:
    recording = span.recording
    if span.label not in (*senses.labels(recording.sense), span.found_label):
        raise ValidationError({"label": "This is not one of the activities."})
    if recording.start_ts is None:
        raise ValidationError("Give the recording its start time first.")
    first, last = recording.extent
    if span.start_ts < first - _SLACK_S or span.end_ts > last + _SLACK_S:
        raise ValidationError("A span must lie inside its recording.")
    span.start_ts, span.end_ts = max(span.start_ts, first), min(span.end_ts, last)
    if span.duration_s < _SHORTEST_S:
        raise ValidationError({"end": "The end must come after the start."})


def _save(span: Span, actor: User, decision: str) -> Span:
    span.decision, span.decided_by, span.decided_at = decision, str(actor), timezone.now()
    span.save()
    _record(span, actor, f"{decision} a span")
    return span


def _record(span: Span, actor: User, action: str) -> None:
    detail = f"{span.label} from {iso(span.start_ts)} to {iso(span.end_ts)}, {span.recording.name}"
    audit(span.project, actor, action, detail)
    span.recording.note_new_spans()
    publish(span.project, "spans", recording=span.recording_id)
