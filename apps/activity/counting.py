"""How many spans a list holds, without a pass over a million rows for each of its pages."""

import math
from collections import defaultdict
from typing import Any

from django.db.models import Count

from apps.activity.revisions import SLACK_S, Kept
from apps.recordings.models import Recording, Span
from ml.media.limits import MAX_DURATION_S

Tally = dict[tuple[str, str], int]  # by label and decision
_MOST_ENTRIES = 200_000


def count(wanted: dict[str, Any]) -> int:
    """`wanted` is a `SpanQuery`'s lookups. Only recordings at the range's ends are searched."""
    start_ts, end_ts = wanted.get("end_ts__gt", -math.inf), wanted.get("start_ts__lt", math.inf)
    rows = Recording.objects.filter(is_practice=False).order_by()
    rows = rows.filter(area=area) if (area := wanted.get("recording__area")) else rows
    rows = rows.exclude(start_ts__gt=end_ts + SLACK_S) if end_ts < math.inf else rows
    rows = rows.exclude(start_ts__lt=start_ts - SLACK_S - MAX_DURATION_S) if start_ts > 0 else rows
    within, astride = [], []
    for pk, revision, at, length_s in rows.values_list("pk", "revision", "start_ts", "duration_s"):
        first, last = (at - SLACK_S, at + length_s + SLACK_S) if at else (-math.inf, math.inf)
        if start_ts <= first and last <= end_ts:
            within.append((pk, revision))
        elif first < end_ts and start_ts < last:
            astride.append(pk)
    return Span._base_manager.filter(recording__in=astride, **wanted).count() + sum(
        number
        for tally in _kept.of(within)
        for (label, decision), number in tally.items()
        if wanted.get("label", label) == label and wanted.get("decision", decision) == decision
    )


def _read(recordings: list[int]) -> dict[int, Tally]:
    rows = Span._base_manager.filter(recording__in=recordings).order_by()
    found: dict[int, Tally] = defaultdict(dict)
    for pk, label, decision, number in rows.values_list("recording", "label", "decision").annotate(
        Count("pk")
    ):
        found[pk][label, decision] = number
    return found


_kept = Kept(_read, _MOST_ENTRIES, lambda tally: len(tally) + 1)
