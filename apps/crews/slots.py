"""Keeps each wearer's quarter hours in step with their spans."""

import math
from collections.abc import Iterator

import numpy as np
from django.db.models import QuerySet

from apps.crews.models import SLOT_S, Slot, Wearer, Wearing
from apps.live.events import publish
from apps.recordings.models import Span, overlapping, personal
from ml.motion.classes import NOT_WORN


@personal()
def refresh(wearer: Wearer, start_ts: float, end_ts: float) -> None:
    first, last = math.floor(start_ts / SLOT_S) * SLOT_S, math.ceil(end_ts / SLOT_S) * SLOT_S
    theirs = Wearing.objects.filter(wearer=wearer).exclude(recording=None)
    crews = dict(theirs.values_list("recording", "crew"))
    found = counted(Span.objects.filter(recording__in=theirs.values("recording")), first, last)
    Slot.objects.filter(wearer=wearer, start_ts__gte=first, start_ts__lt=last).delete()
    Slot.objects.bulk_create(
        Slot(project=wearer.project, wearer=wearer, crew=crews[recording], start_ts=ts, seconds=its)
        for ts, recording, its in found
    )
    publish(wearer.project, "crews")


def counted(
    found: QuerySet[Span], first: int, last: int
) -> Iterator[tuple[int, int, dict[str, int]]]:
    """Each slot's start, last recording and seconds by activity.

    Where recordings overlap the later counts, unless its device was not worn.
    """
    rows = found.filter(overlapping(first, last)).values_list(
        "label", "recording", "start_ts", "end_ts"
    )
    labels, painted = sorted({row[0] for row in rows}), np.full((last - first, 2), -1)
    for label, recording, *edges in sorted(rows, key=lambda row: (row[0] != NOT_WORN, row[1])):
        start, end = (max(round(ts - first), 0) for ts in edges)
        painted[start:end] = labels.index(label), recording
    for number, seconds in enumerate(painted.reshape(-1, SLOT_S, 2) if labels else ()):
        if len(seen := seconds[seconds[:, 0] >= 0]):
            counts = {labels[at]: int(n) for at, n in enumerate(np.bincount(seen[:, 0])) if n}
            yield first + number * SLOT_S, int(seen[:, 1].max()), counts
