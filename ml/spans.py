"""Labelled spans of time, and the arithmetic on them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

Interval = tuple[float, float]
TOUCH_S = 0.01  # more than rounding, less than a frame


@dataclass(frozen=True)
class Span:
    label: str
    start_s: float
    end_s: float
    score: float = 1.0

    def shifted(self, by_s: float) -> Span:
        return replace(self, start_s=self.start_s + by_s, end_s=self.end_s + by_s)

    def overlaps(self, other: Span) -> bool:
        """Whether both have one label and share some time."""
        return self.label == other.label and (
            self.start_s < other.end_s and other.start_s < self.end_s
        )


def union(intervals: Iterable[Interval], gap: float = 0.0) -> list[Interval]:
    """Sorted intervals, with those that overlap or lie within `gap` of each other joined."""
    joined: list[Interval] = []
    for start, end in sorted(intervals):
        if joined and start - joined[-1][1] <= gap:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def in_turn(
    starts: NDArray[np.float64], ends: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Of intervals in order of start: each without the time that earlier ones cover."""
    reach = np.maximum.accumulate(ends)
    return np.maximum(starts, np.r_[starts[:1], reach[:-1]]), reach


def merge(spans: Iterable[Span]) -> list[Span]:
    """In order of start, with touching spans of one label joined. The best score stands."""
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.label, span.start_s)):
        last = merged[-1] if merged else None
        if last and last.label == span.label and span.start_s <= last.end_s + TOUCH_S:
            end_s, score = max(last.end_s, span.end_s), max(last.score, span.score)
            merged[-1] = replace(last, end_s=end_s, score=score)
        else:
            merged.append(span)
    return sorted(merged, key=lambda span: (span.start_s, span.label))


def subtract(intervals: Iterable[Interval], holes: Iterable[Interval]) -> list[Interval]:
    """The time that is in `intervals` and not in `holes`."""
    cuts, left = union(holes), []
    first = 0
    for start, end in union(intervals):
        while first < len(cuts) and cuts[first][1] <= start:
            first += 1
        at = first
        while at < len(cuts) and cuts[at][0] < end:
            left.append((start, cuts[at][0]))
            start = cuts[at][1]
            at += 1
        left.append((start, end))
    return [(start, end) for start, end in left if end > start]


def intersect(intervals: Sequence[Interval], others: Iterable[Interval]) -> list[Interval]:
    """The time that is in both."""
    return subtract(intervals, subtract(intervals, others))


def length(intervals: Iterable[Interval]) -> float:
    """The time covered, with overlaps counted once."""
    return sum(end - start for start, end in union(intervals))


def runs(mask: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The first index, and the one after the last, of each run of True."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def bridged(mask: NDArray[np.bool_], gap: float) -> NDArray[np.bool_]:
    """With runs of True joined across up to `gap` False."""
    joined = mask.copy()
    for start, end in union(runs(mask), gap):
        joined[int(start) : int(end)] = True
    return joined


def best_path(chances: NDArray[np.floating], switch: float) -> NDArray[np.int_]:
    """Viterbi over (frames, classes), where each change of class costs `switch`."""
    gains = np.log(chances + 1e-4)
    totals = np.empty_like(gains, float)
    totals[0] = gains[0]
    for frame in range(1, len(gains)):
        totals[frame] = gains[frame] + np.maximum(
            totals[frame - 1], totals[frame - 1].max() - switch
        )
    bests = totals.argmax(1)
    stays = totals >= totals.max(1, keepdims=True) - switch
    path = bests.copy()
    for frame in range(len(gains) - 2, -1, -1):
        if stays[frame, path[frame + 1]]:
            path[frame] = path[frame + 1]
    return path


def in_words(seconds: float) -> str:
    if seconds < 9.95:
        return f"{round(seconds, 1):g} s"
    minutes, second = divmod(round(seconds), 60)
    hours, minute = divmod(minutes, 60)
    parts = [(hours, "h"), (minute, "min")] if hours else [(minute, "min"), (second, "s")]
    return " ".join(f"{count} {unit}" for count, unit in parts if count)
