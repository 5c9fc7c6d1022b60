"""People's marks as a data set for `siteportal train steps`. Skeletons, and no pictures."""

from collections.abc import Iterator, Sequence

from apps.inspections.models import Footage
from apps.inspections.reports.export import Member
from apps.recordings.models import Span
from apps.web import times
from apps.web.streaming import as_csv
from ml import spans
from ml.datasets import BACKGROUND
from ml.pose import stored

_LEAST_S = 0.2


def marked() -> list[Footage]:
    """A trainee's practice teaches nothing."""
    decided = Span.objects.exclude(decision=Span.Decision.NONE).values("recording")
    rows = Footage.objects.filter(recording__in=decided, recording__is_practice=False)
    return list(rows.exclude(people=None).select_related("recording__project"))


def members() -> Iterator[Member]:
    """Nobody is identified, so each day is a group: one person's work is seldom split that way."""
    files = {f"recording-{each.pk}.csv": each for each in marked() if each.skeletons.exists()}
    rows: list[Sequence[object]] = [("file", "label", "group", "start_s", "end_s", "recording")]
    for name, footage in files.items():
        zero_ts = footage.recording.extent[0]
        group = f"day-{times.local(zero_ts):%F}"
        rows += [
            (name, label, group, round(start - zero_ts, 2), round(end - zero_ts, 2), str(footage))
            for label, start, end in _labels(footage)
            if end - start >= _LEAST_S
        ]

    def lazily() -> Iterator[Member]:
        yield "labels.csv", as_csv(rows)
        for name, footage in files.items():
            yield (
                name,
                as_csv(stored.table(stored.load(footage.skeletons, footage.recording.duration_s))),
            )

    return lazily()


def _labels(footage: Footage) -> list[tuple[str, float, float]]:
    """Unmarked time is background only where somebody has watched all of the recording.

    A rejected span is not: it may have been another step.
    """
    rows = Span.objects.filter(recording=footage.pk).exclude(decision=Span.Decision.REJECTED)
    steps = [(s.label, s.start_ts, s.end_ts) for s in rows if s.decision != Span.Decision.NONE]
    watched = [footage.recording.extent] if footage.watched_by else []
    rest = spans.subtract(watched, [(row.start_ts, row.end_ts) for row in rows])
    return steps + [(BACKGROUND, *each) for each in rest]
