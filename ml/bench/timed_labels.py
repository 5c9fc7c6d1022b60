"""The accuracy of spans, for the cases that find them."""

from typing import Any

from ml.metrics import Tally
from ml.spans import Span


def accuracy(truths: list[list[Span]], found: list[list[dict[str, Any]]]) -> float:
    """F1 on segments of one second"""
    tally = Tally()
    for truth, spans in zip(truths, found, strict=True):
        tally.add_segments(truth, [Span(**each) for each in spans])
    return tally.f1() or 0
