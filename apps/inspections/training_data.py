"""What people have marked in footage, for a model of work steps to learn from."""

from apps.inspections.models import Footage
from apps.recordings.models import Span
from ml import spans
from ml.datasets import BACKGROUND

_LEAST_S = 0.2


def marked() -> list[Footage]:
    """A trainee's practice teaches nothing."""
    decided = Span.objects.filter(decided_at__isnull=False).values("recording")
    rows = Footage.objects.filter(recording__in=decided, recording__is_practice=False)
    return list(rows.exclude(people=None).select_related("recording__project"))


def labels(footage: Footage) -> list[tuple[str, float, float]]:
    """Unmarked time is background only where somebody has watched all of the recording.

    A rejected span is not: it may have been another step.
    """
    rows = Span.objects.filter(recording=footage.pk).exclude(decision=Span.Decision.REJECTED)
    steps = [(s.label, s.start_ts, s.end_ts) for s in rows if s.decision != Span.Decision.NONE]
    watched = [footage.recording.extent] if footage.watched_by else []
    rest = spans.subtract(watched, [(row.start_ts, row.end_ts) for row in rows])
    every = steps + [(BACKGROUND, *each) for each in rest]
    return [each for each in every if each[2] - each[1] >= _LEAST_S]
