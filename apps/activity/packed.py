"""Spans as arrays, so that a chart or a total of a million takes no million rows to be read.

Each process keeps the arrays of the recordings that it last showed, each for one `revision`.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Hashable
from itertools import groupby
from operator import itemgetter
from threading import Lock
from typing import NamedTuple
from uuid import UUID

import numpy as np
from cachetools import LRUCache, cached
from django.db.models import F
from numpy.typing import NDArray

from apps.activity.revisions import SLACK_S, Kept
from apps.activity.view import View
from apps.recordings.models import Recording, Span
from ml.media.limits import MAX_DURATION_S

Packed = NDArray[np.float64]  # (4, spans), by start: start, end, id, and index in DECISIONS

DECISIONS = Span.Decision.values
_MOST_BYTES, _BYTES_A_LABEL = 128 * 2**20, 300


class Source(NamedTuple):
    pk: int
    revision: UUID
    sense: str
    area: int | None
    sensor: int | None


def _size(by_label: dict[str, Packed]) -> int:
    return _BYTES_A_LABEL + sum(each.nbytes + _BYTES_A_LABEL for each in by_label.values())


def in_view[Key: Hashable](
    view: View, key: Callable[[Source], Key], only: Container[str] | None = None
) -> dict[tuple[Key, str], Packed]:
    """What `view.spans()` finds, by a key of its recording and by label."""
    parts = defaultdict[tuple[Key, str], dict[tuple[int, UUID], Packed]](dict)
    sources = _sources(view)
    for source, by_label in zip(sources, _kept.of([each[:2] for each in sources]), strict=True):
        its = key(source)
        for label, spans in by_label.items():
            if view.label in ("", label) and (only is None or label in only):
                parts[its, label][source[:2]] = spans
    found = {
        name: touching(_together(name[1], some)[0], view.start_ts, view.end_ts)
        for name, some in parts.items()
    }
    return {name: spans for name, spans in found.items() if spans.size}


def standing(spans: Packed) -> Packed:
    return _only(spans, spans[3] != DECISIONS.index(Span.Decision.REJECTED))


def by_start(spans: Packed) -> Packed:
    is_sorted = (spans[0, 1:] >= spans[0, :-1]).all()
    return spans if is_sorted else spans.take(spans[0].argsort(kind="stable"), 1)


@cached(LRUCache(_MOST_BYTES // 2, itemgetter(1)), lambda label, parts: (label, *parts), Lock())
def _together(label: str, parts: dict[tuple[int, UUID], Packed]) -> tuple[Packed, int]:
    """Kept too, with its size, since a chart, its plan and its totals want the same recordings."""
    spans = by_start(np.concatenate(list(parts.values()), 1))
    spans.flags.writeable = False
    return spans, spans.nbytes + _BYTES_A_LABEL * len(parts)


def touching(spans: Packed, start_ts: float, end_ts: float) -> Packed:
    """Of those in order of start."""
    begun = spans[:, : spans[0].searchsorted(end_ts)]
    return _only(begun, begun[1] > start_ts)


def _only(spans: Packed, is_kept: NDArray[np.bool_]) -> Packed:
    return spans if is_kept.all() else spans.compress(is_kept, 1)


def _sources(view: View) -> list[Source]:
    first, last = view.start_ts - SLACK_S, view.end_ts + SLACK_S
    rows = Recording.objects.filter(start_ts__range=(first - MAX_DURATION_S, last))
    rows = rows.filter(start_ts__gt=first - F("duration_s"), is_practice=False)
    rows = rows.filter(area=view.area) if view.area else rows
    return list(map(Source._make, rows.order_by("start_ts").values_list(*Source._fields)))


def _read(recordings: list[int]) -> dict[int, dict[str, Packed]]:
    columns = ("recording", "label", "start_ts", "end_ts", "pk", "decision")
    rows = Span._base_manager.filter(recording__in=recordings).order_by("recording")
    numbers = {name: number for number, name in enumerate(DECISIONS)}
    found: dict[int, dict[str, Packed]] = defaultdict(dict)
    for pk, its in groupby(rows.values_list(*columns).iterator(10_000), itemgetter(0)):
        by_label = defaultdict(list)
        for _, label, start_ts, end_ts, span, decision in its:
            by_label[label].append((start_ts, end_ts, span, numbers[decision]))
        found[pk] = {label: np.array(sorted(x), float).T.copy() for label, x in by_label.items()}
    return found


_kept = Kept(_read, _MOST_BYTES, _size)
