"""From scores for each frame to spans, by the paper's two thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ml import spans
from ml.sound.features import FRAME_S
from ml.spans import Span

Scores = NDArray[np.float32]  # (frames, classes)


@dataclass(frozen=True)
class Thresholds:
    """A span is a run of frames above `low` that somewhere passes its class's `high`."""

    low: float
    high: dict[str, float]
    smoothing_frames: int = 1
    median: bool = False  # smooth by the median, not the mean

    def smooth(self, scores: Scores) -> Scores:
        reach = self.smoothing_frames // 2
        padded = np.pad(scores, ((reach, reach), (0, 0)), mode="edge")
        windows = sliding_window_view(padded, 2 * reach + 1, axis=0)
        return np.median(windows, axis=-1) if self.median else windows.mean(axis=-1)

    def candidates(self, scores: Scores, labels: Sequence[str], first_frame: int = 0) -> list[Span]:
        """Every run above the lower threshold, scored by its peak."""
        return [
            Span(
                label,
                round((first_frame + start) * FRAME_S, 2),
                round((first_frame + end) * FRAME_S, 2),
                round(float(column[start:end].max()), 3),
            )
            for label, column in zip(labels, scores.T, strict=True)
            for start, end in spans.runs(column > min(self.low, self.high[label]))
        ]

    def passes(self, span: Span) -> bool:
        return span.score >= self.high[span.label]
