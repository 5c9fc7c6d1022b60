"""Rendered 720p video, decoding included."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from ml import cards
from ml.bench.trial import Work
from ml.excavation import analyse
from ml.simulate import examples

_SIZE, _RATE_HZ = (1280, 720), 15
_STILL_SHARE = 0.9


def record(folder: Path, minutes: int, is_still: bool = False) -> Work:
    """In the busy clip a machine digs, and something moves in every frame."""
    digging, parked = examples.trench(_SIZE, waits_s=3), examples.trench(_SIZE, "idle")
    busy = examples.write(folder / "busy.mp4", digging, _RATE_HZ)
    still = (
        examples.write(folder / "still.mp4", replace(parked, walkers=[]), _RATE_HZ)
        if is_still
        else None
    )
    digs = max(round(minutes * 60 * (1 - _STILL_SHARE * is_still) / digging.routine.duration_s), 1)
    still_s = digs * digging.routine.duration_s * _STILL_SHARE / (1 - _STILL_SHARE)
    inputs = [busy] * digs + [still] * round(is_still * still_s / parked.routine.duration_s)
    return Work(busy, inputs, [each == busy for each in inputs])


def load(_: Path) -> Callable[[Path], Any]:
    model = cards.starter("excavation")
    return lambda path: bool(analyse.analyse_file(path, model, None, lambda _: None)["alerts"])


def accuracy(truths: list[bool], found: list[bool]) -> float:
    """The share of clips in which it alarms if, and only if, there is digging"""
    return sum(a == b for a, b in zip(truths, found, strict=True)) / len(truths)
