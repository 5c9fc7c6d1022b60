"""The rule: loud work outside working hours. One alert for each bout of it in a recording."""

from collections.abc import Iterable, Sequence
from typing import Any

from apps.alerts import services as alerts
from apps.alerts.models import Alert
from apps.recordings.models import Recording, Span
from apps.recordings.services import evidence
from apps.web import times
from ml import spans
from ml.spans import Interval

KIND = "loud_work"
# Not engines: sound alone cannot tell the site's plant from traffic in the street.
LOUD = ("chainsaw", "drilling", "grinding", "hammering", "jackhammer", "nail_gun", "power_saw")
LEAST_S = 3  # less may be a dropped plank
PAUSE_S = 600  # work that resumes within this is the same bout


def concerns(recording: Recording, found: Iterable[spans.Span]) -> bool:
    outside = recording.project.out_of_hours
    return any(span.label in LOUD and outside(span.start_s, span.end_s) for span in found)


def review(recording: Recording, live_since_ts: float | None = None) -> None:
    """Bring the recording's alerts into line with its spans.

    A bout that goes on past `live_since_ts` is happening now, and alarms. Others are for review.
    """
    known = list(Alert.objects.filter(kind=KIND, source=recording.source))
    unclosed = [alert for alert in known if alert.is_unclosed]
    rows = Span.objects.filter(recording=recording, label__in=LOUD)
    work = rows.exclude(decision=Span.Decision.REJECTED).values_list("label", "start_ts", "end_ts")
    watched = spans.subtract(recording.project.out_of_hours(*recording.extent), _answered(known))
    loud = {
        label: spans.intersect([w[1:] for w in work if w[0] == label], watched) for label in LOUD
    }
    standing = []
    for bout in spans.union((part for parts in loud.values() for part in parts), PAUSE_S):
        heard = {label: spans.intersect([bout], parts) for label, parts in loud.items()}
        if spans.length(part for parts in heard.values() for part in parts) < LEAST_S:
            continue
        fields = _describe(recording, bout, heard)
        is_now = live_since_ts is not None and bout[1] > live_since_ts
        same = [a for a in unclosed if a.start_ts < bout[1] and bout[0] < a.end_ts]
        if same := [alert for alert in same if alert not in standing]:
            alerts.revise(same[0], **fields, is_alarm=same[0].is_alarm or is_now)
        else:
            alerts.raise_alert(
                recording.project, kind=KIND, source=recording.source, is_alarm=is_now, **fields
            )
        standing += same
    for alert in unclosed:
        if alert not in standing:
            alerts.withdraw(alert, "The recording no longer shows loud work outside hours here.")


def _answered(known: Sequence[Alert]) -> list[Interval]:
    """Time that people have dealt with. What was wrong a moment ago is not raised again at once."""
    grace_s = {Alert.State.RESOLVED.value: 0, Alert.State.WRONG.value: PAUSE_S}
    return [(a.start_ts, a.end_ts + grace_s[a.state]) for a in known if a.state in grace_s]


def _describe(
    recording: Recording, bout: Interval, heard: dict[str, list[Interval]]
) -> dict[str, Any]:
    longest = sorted(((spans.length(parts), label) for label, parts in heard.items() if parts))[
        ::-1
    ]
    what = ", ".join(f"{label.replace('_', ' ')} for {times.in_words(s)}" for s, label in longest)
    where = f"by {recording.name}" if recording.is_live else f"in {recording.name}"
    return evidence(recording, *bout) | {
        "title": "Loud work outside working hours",
        "summary": f"{what.capitalize()}, heard {where}.",
    }
