"""From each frame's chances to spans. Any step may follow any other, so a wrong order shows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ml import spans
from ml.detection.boxes import Floats
from ml.spans import Span
from ml.steps.features import RATE_HZ

_SUREST = 0.999  # 1 is for a person's mark


def best_path(chances: Floats, switch: float) -> NDArray[np.int_]:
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


def apart(found: Sequence[Span], pause_s: float) -> list[Span]:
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


def to_spans(path: NDArray[np.int_], chances: Floats, labels: Sequence[str]) -> list[Span]:
    """A span scores as its better half does: its edges are always in doubt."""
    found = []
    for index, label in enumerate(labels, 1):
        for start, end in spans.runs(path == index):
            score = np.sort(chances[start:end, index])[(end - start) // 2 :].mean()
            found.append(
                Span(label, start / RATE_HZ, end / RATE_HZ, min(round(float(score), 3), _SUREST))
            )
    return sorted(found, key=lambda span: span.start_s)
