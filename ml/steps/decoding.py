"""From each frame's chances to spans. Any step may follow any other, so a wrong order shows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from ml import spans
from ml.detection.boxes import Floats
from ml.spans import Span
from ml.steps.features import RATE_HZ
from ml.steps.verdicts import Blind

_SUREST = 0.999  # 1 is for a person's mark
_ALONE = 25  # 0.99 to this power is barely sure


@dataclass(frozen=True)
class Habits:
    """How the taught runs were done, whatever their order."""

    switch: float  # the cost of a change of class, which grows with the steps' length
    pause_s: float  # half of what nearly always lay between two different steps
    goes: int  # how many times running a step was nearly always done
    background: float  # what its chance counts for: less beside short steps, which are mostly edge


def habits(runs: Sequence[Sequence[Span]]) -> Habits:
    """From each run's steps, in order of time."""
    usual_s = np.median([span.end_s - span.start_s for run in runs for span in run])
    pauses_s = [b.start_s - a.end_s for run in runs for a, b in pairwise(run) if a.label != b.label]
    return Habits(
        round(float(np.clip(2 * usual_s, 3, 60)), 1),
        round(float(np.clip(np.quantile(pauses_s or [0], 0.05) / 2, 0, 1)), 1),
        int(np.quantile([len(bout) for run in runs for bout in bouts(run)], 0.1)),
        round(float(np.clip(usual_s / 3.5, 0.4, 1)), 2),
    )


def steps(
    chances: Floats, is_blind: NDArray[np.bool_], labels: Sequence[str], taught: Habits
) -> list[Span]:
    """`chances` is (frames, classes), with the background first."""
    chances = chances * [taught.background, *[1] * len(labels)]
    chances /= chances.sum(1, keepdims=True)
    path = np.where(is_blind, 0, spans.best_path(chances, taught.switch))
    found = _apart(_to_spans(path, chances, labels), taught.pause_s)
    return [
        _doubted(span, chances, labels) if len(bout) == 1 < taught.goes else span
        for bout in bouts(found)
        for span in bout
    ]


def bouts(found: Sequence[Span]) -> list[list[Span]]:
    """The goes at one step before the next."""
    return [list(its) for _, its in groupby(found, lambda span: span.label)]


def frames_of(span: Span | Blind) -> slice:
    return slice(round(span.start_s * RATE_HZ), round(span.end_s * RATE_HZ))


def _doubted(span: Span, chances: Floats, labels: Sequence[str]) -> Span:
    """One go, where there are nearly always more, may be a go at the step beside it misread. That
    would pass a run with a step missing, so it is sure only if no other step has even 1%."""
    each = chances[frames_of(span), 1:].sum(0)
    own = each[index := labels.index(span.label)]
    share = own / (own + np.delete(each, index).max(initial=0))
    return replace(span, score=round(span.score * float(share) ** _ALONE, 3))


def _apart(found: Sequence[Span], pause_s: float) -> list[Span]:
    """Where taught steps had a pause between them, two with none are one movement: bending down
    looks like putting a thing back, and rising like taking it. The likelier stays, less sure."""
    if not pause_s:
        return list(found)
    kept = []
    for start_s, end_s in spans.union(((s.start_s, s.end_s) for s in found), pause_s):
        its = [span for span in found if start_s <= span.start_s < end_s]
        weights = Counter[str]()
        for span in its:
            weights[span.label] += round(100 * span.score * (span.end_s - span.start_s))
        label, weight = weights.most_common(1)[0]
        sure = min(1.3 * weight / max(weights.total(), 1), 1)
        kept += [replace(s, score=round(s.score * sure, 3)) for s in its if s.label == label]
    return kept


def _to_spans(path: NDArray[np.int_], chances: Floats, labels: Sequence[str]) -> list[Span]:
    """A span scores as its better half does: its edges are always in doubt."""
    found = []
    for index, label in enumerate(labels, 1):
        for start, end in spans.runs(path == index):
            score = np.sort(chances[start:end, index])[(end - start) // 2 :].mean()
            found.append(
                Span(label, start / RATE_HZ, end / RATE_HZ, min(round(float(score), 3), _SUREST))
            )
    return sorted(found, key=lambda span: span.start_s)
