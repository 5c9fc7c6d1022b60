"""A person's decision on a span, with its effect on alerts and inspections."""

from collections.abc import Callable
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from apps.accounts.models import User
from apps.recordings import decisions, senses
from apps.recordings.models import Recording, Span
from ml.spans import Interval


@transaction.atomic
def add_span(actor: User, recording: Recording, label: str, start_ts: float, end_ts: float) -> Span:
    span = decisions.add(recording, actor, label, start_ts, end_ts)
    senses.review(recording)
    return span


@transaction.atomic
def decide[Result](
    decision: Callable[..., Result],
    span: Span,
    actor: User,
    shown: Interval | None = None,
    **fields: Any,
) -> Result:
    """Apply one of `apps.recordings.decisions` to the span, or to as much of it as was `shown`."""
    if not (current := Span.objects.filter(pk=span.pk).first()):
        raise ValidationError("A new analysis has replaced this span.")
    if shown:
        decisions.narrow(current, *shown)
    result = decision(current, actor, **fields)
    senses.review(current.recording)
    return result
