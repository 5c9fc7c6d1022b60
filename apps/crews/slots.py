"""Keeps each wearer's quarter hours in step with their spans."""

import math

import numpy as np

from apps.crews.models import SLOT_S, Slot, Wearer, Wearing
from apps.live.events import publish
from apps.recordings.models import Span, overlapping, personal
from ml.motion.classes import NOT_WORN


@personal()
def refresh(wearer: Wearer, start_ts: float, end_ts: float) -> None:
    """Where recordings overlap the later counts, unless its device was not worn."""
    first, last = math.floor(start_ts / SLOT_S) * SLOT_S, math.ceil(end_ts / SLOT_S) * SLOT_S
    theirs = Wearing.objects.filter(wearer=wearer).exclude(recording=None)
    found = Span.objects.filter(overlapping(first, last), recording__in=theirs.values("recording"))
    rows = list(found.values_list("label", "recording", "start_ts", "end_ts"))
    crews = dict(
        theirs.filter(recording__in={row[1] for row in rows}).values_list("recording", "crew")
    )
    labels, painted = sorted({row[0] for row in rows}), np.full((last - first, 2), -1)
    for label, recording, *edges in sorted(rows, key=lambda row: (row[0] != NOT_WORN, row[1])):
        start, end = (max(round(ts - first), 0) for ts in edges)
        painted[start:end] = labels.index(label), recording
    Slot.objects.filter(wearer=wearer, start_ts__gte=first, start_ts__lt=last).delete()
    fresh = []
    for number, seconds in enumerate(painted.reshape(-1, SLOT_S, 2)):
        if len(seen := seconds[seconds[:, 0] >= 0]):
            counts = {labels[at]: int(n) for at, n in enumerate(np.bincount(seen[:, 0])) if n}
            crew, slot_ts = crews[seen[:, 1].max()], first + number * SLOT_S
            fresh.append(
                Slot(
                    project=wearer.project,
                    wearer=wearer,
                    crew=crew,
                    start_ts=slot_ts,
                    seconds=counts,
                )
            )
    Slot.objects.bulk_create(fresh)
    publish(wearer.project, "crews")
