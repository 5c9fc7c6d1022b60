"""What the page and the PDF both say about a step and its evidence."""

import re
from typing import Any

from django.core.exceptions import ValidationError

from apps.inspections.evidence import Mark
from apps.inspections.models import Footage, Release, Use
from apps.inspections.timeline import Row
from apps.recordings.models import Span
from apps.web.templatetags.ui import clock, when
from apps.web.times import in_words
from ml.steps.methods import Step

_UNITS_S = {"d": 86400, "h": 3600, "min": 60, "s": 1}
_AMOUNT = re.compile(
    r"(\d{1,7}(?:[.,]\d{1,2})?)\s*(?:(d)(?:ays?)?|(h)(?:ours?|rs?)?|(m)(?:inutes?|ins?)?"
    r"|(s)(?:econds?|ecs?)?)\s*"
)
_OFFSET = re.compile(r"(?:(\d{1,2}):)?(\d{1,4}):(\d\d(?:\.\d+)?)")


def exactly(seconds: float) -> str:
    """A limit is never rounded."""
    parts = []
    for unit, length_s in _UNITS_S.items():
        count, seconds = divmod(seconds, length_s) if length_s > 1 else (round(seconds, 2), 0)
        parts += [f"{count:g} {unit}"] * bool(count)
    return " ".join(parts)


def read_duration(text: str) -> float:
    """`1 h 30 min` -> 5400"""
    if _AMOUNT.sub("", text := text.lower().strip()):
        raise ValidationError("Give it with its unit, as in 45 s, 10 min, 1 h 30 min or 2 d.")
    return sum(
        float(amount.replace(",", ".")) * _UNITS_S["".join(unit).replace("m", "min")]
        for amount, *unit in _AMOUNT.findall(text)
    )


def offset(seconds: float) -> str:
    """As a player shows it."""
    minutes, second = divmod(int(seconds + 0.005), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def read_offset(text: str) -> float:
    if not (found := _OFFSET.fullmatch(text.strip())):
        raise ValidationError("Give it as the player shows it, as in 4:30 or 1:02:00.")
    hours, minutes, seconds = (float(each or 0) for each in found.groups())
    return 3600 * hours + 60 * minutes + seconds


def rules(step: Step) -> str:
    said = [
        "optional" if step.is_optional else "required",
        not step.repeats and "once only",
        step.least_s and f"at least {exactly(step.least_s)}",
        step.most_s and f"at most {exactly(step.most_s)}",
        step.wait_s and f"after a wait of {exactly(step.wait_s)}",
        step.is_hold_point and "hold point",
    ]
    return ", ".join(each for each in said if isinstance(each, str)).capitalize()


def state(row: Row) -> str:
    kinds = [each.kind for each in sorted(row.findings, key=lambda each: not each.fails)]
    if row.fails or (row.bars and kinds):
        return {"hold_point": "Not released", "unsure": "Unsure"}.get(
            kinds[0], kinds[0].replace("_", " ").capitalize()
        )
    if not row.bars:
        return "Not seen"
    return "Done" if row.is_met else "Unsure"


def stretch(mark: Mark) -> str:
    if mark.use.footage.kind == Footage.Kind.PHOTO:
        return when(mark.start_s)
    length = in_words(mark.end_s - mark.start_s)
    return f"{when(mark.start_s)} to {clock(mark.end_s)} ({length})"


def basis(mark: Mark) -> str:
    row = mark.row
    if mark.basis == "model":
        check = f"confirmed by {row.decided_by}" if mark.is_persons else "not checked by a person"
        return f"model, {min(row.score or 0, 0.99):.0%} sure, {check}"
    was = ", correcting the model" * (row.decision == Span.Decision.CORRECTED)
    return f"{mark.basis} by {row.decided_by}{was}"


def during(finding: dict[str, Any]) -> str:
    start_ts, end_ts = finding["start_ts"], finding["end_ts"]
    if start_ts and end_ts:
        is_one_day = when(start_ts, "%F") == when(end_ts, "%F")
        return f"From {when(start_ts)} to {clock(end_ts) if is_one_day else when(end_ts)}."
    return f"After {when(start_ts)}." if start_ts else f"Before {when(end_ts)}." * bool(end_ts)


def release(given: Release) -> str:
    late = f", and entered at {when(given.entered_ts)}"
    late *= given.entered_ts - given.released_ts > 60
    return f"Released by {given.by} at {when(given.released_ts)}{late}. {given.note}".strip()


def part(use: Use) -> str:
    return (
        f"Used from {offset(use.from_s)} to {'its end' if use.to_s is None else offset(use.to_s)}"
    )
