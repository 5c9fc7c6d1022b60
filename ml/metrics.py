"""How well found spans agree with the truth. Segments and events are counted as `sed_eval` does."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from ml.spans import Span

COLLAR_S = 0.2  # an event must start within this of the truth,
COLLAR_SHARE = 0.2  # and end within this share of its length, if that is more


@dataclass
class Tally:
    """By class: how many things are true, how many were found, and how many are both."""

    true: Counter[str] = field(default_factory=Counter)
    found: Counter[str] = field(default_factory=Counter)
    hits: Counter[str] = field(default_factory=Counter)

    def add(self, true: Iterable[str], found: Iterable[str], hits: Iterable[str]) -> None:
        self.true.update(true)
        self.found.update(found)
        self.hits.update(hits)

    def add_tags(self, true: frozenset[str], found: Iterable[str]) -> None:
        tags = set(found)
        self.add(true, tags, true & tags)

    def add_segments(self, truth: Sequence[Span], found: Sequence[Span], step_s: float = 1) -> None:
        true, said = _segments(truth, step_s), _segments(found, step_s)
        self.add(*([label for label, _ in each] for each in (true, said, true & said)))

    def add_events(self, truth: Sequence[Span], found: Sequence[Span]) -> None:
        fits = np.array([[_fits(t, f) for f in found] for t in truth]).reshape(
            len(truth), len(found)
        )
        partners = maximum_bipartite_matching(csr_array(fits), perm_type="column")
        hits = [span for span, partner in zip(truth, partners, strict=True) if partner >= 0]
        self.add(*([span.label for span in each] for each in (truth, found, hits)))

    def f1(self, label: str | None = None) -> float | None:
        """For one class, or over all that was counted. None if nothing was there to find."""
        true, found, hits = (
            counts[label] if label else counts.total()
            for counts in (self.true, self.found, self.hits)
        )
        return 2 * hits / (true + found) if true else None


def _segments(spans: Sequence[Span], step_s: float) -> set[tuple[str, int]]:
    return {
        (span.label, index)
        for span in spans
        for index in range(math.floor(span.start_s / step_s), math.ceil(span.end_s / step_s))
    }


def _fits(true: Span, found: Span) -> bool:
    end_collar_s = max(COLLAR_S, COLLAR_SHARE * (true.end_s - true.start_s))
    return (
        true.label == found.label
        and abs(true.start_s - found.start_s) <= COLLAR_S
        and abs(true.end_s - found.end_s) <= end_collar_s
    )
