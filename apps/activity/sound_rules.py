"""The rules on what is heard: loud work outside working hours, and hot work at any time.

A permit allows either. Otherwise each bout of it in a recording is one alert.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from apps.alerts import kinds
from apps.alerts import services as alerts
from apps.alerts.models import Alert
from apps.permits import cover
from apps.projects.models import Project
from apps.recordings.models import Recording, Span
from apps.recordings.services import evidence
from apps.web import times
from ml import spans
from ml.spans import Interval

LEAST_S = 3  # less may be a dropped plank
PAUSE_S = 600  # work that resumes within this is the same bout


@dataclass(frozen=True)
class Rule:
    kind: str
    title: str
    labels: Sequence[str]
    applies: Callable[[Project, float, float], list[Interval]]  # when, between two moments


RULES = (
    Rule(
        kinds.LOUD_WORK,
        "Loud work outside working hours",
        # Not engines: sound alone cannot tell the site's plant from traffic in the street.
        ("chainsaw", "drilling", "grinding", "hammering", "jackhammer", "nail_gun", "power_saw"),
        Project.out_of_hours,
    ),
    Rule(
        kinds.HOT_WORK,
        "Hot work without a permit",
        ("grinding", "welding"),
        lambda project, start_ts, end_ts: [(start_ts, end_ts)] * project.hot_work_needs_permit,
    ),
)


def concerns(recording: Recording, found: Iterable[spans.Span]) -> bool:
    return any(
        span.label in rule.labels and rule.applies(recording.project, span.start_s, span.end_s)
        for span in found
        for rule in RULES
    )


def review(recording: Recording, live_since_ts: float | None = None) -> None:
    """Bring the recording's alerts into line with its spans.

    A bout that goes on past `live_since_ts` is happening now, and alarms. Others are for review.
    """
    for rule in RULES:
        _apply(rule, recording, live_since_ts)


def _apply(rule: Rule, recording: Recording, live_since_ts: float | None) -> None:
    known = list(Alert.objects.filter(kind=rule.kind, source=recording.source))
    unclosed = [alert for alert in known if alert.is_unclosed]
    rows = Span.objects.filter(recording=recording, label__in=rule.labels)
    work = rows.exclude(decision=Span.Decision.REJECTED).values_list("label", "start_ts", "end_ts")
    ruled = rule.applies(recording.project, *recording.extent)
    found = {x: spans.intersect([w[1:] for w in work if w[0] == x], ruled) for x in rule.labels}
    own, others = cover.of_sound(recording, rule.kind)
    rest = cover.log_heard(own, recording, rule.kind, found)
    faulty = {label: spans.subtract(parts, _answered(known)) for label, parts in rest.items()}
    standing = []
    for bout in spans.union((part for parts in faulty.values() for part in parts), PAUSE_S):
        heard = {label: spans.intersect([bout], parts) for label, parts in faulty.items()}
        if spans.length(part for parts in heard.values() for part in parts) < LEAST_S:
            continue
        fields = _describe(recording, bout, heard) | {"title": rule.title}
        is_told = own or others or rule.kind == kinds.HOT_WORK
        fields["breach"] = cover.breach(own, others, rule.kind, bout[0]) if is_told else ""
        is_now = live_since_ts is not None and bout[1] > live_since_ts
        same = [a for a in unclosed if a.start_ts < bout[1] and bout[0] < a.end_ts]
        if same := [alert for alert in same if alert not in standing]:
            alerts.revise(same[0], **fields, is_alarm=same[0].is_alarm or is_now)
        else:
            alerts.raise_alert(
                recording.project,
                kind=rule.kind,
                source=recording.source,
                is_alarm=is_now,
                **fields,
            )
        standing += same
    for alert in unclosed:
        if alert not in standing:
            alerts.withdraw(alert, "The recording no longer shows it, or it is now allowed.")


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
        "summary": f"{what.capitalize()}, heard {where}.",
    }
