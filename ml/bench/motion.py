"""A CSV file from a simulated wrist, at 100 Hz, with its times as text."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ml import cards
from ml.bench.timed_labels import accuracy
from ml.bench.trial import SEED, Work
from ml.motion import analyse
from ml.simulate import wrists
from ml.spans import Span

__all__ = ["accuracy", "load", "record"]
_MOVES, _RATE_HZ, _FIRST_TS = ("walk", "overhead", "stand"), 100, 1.78e9


def record(folder: Path, minutes: int) -> Work:
    _write(folder / "short.csv", 2)
    return Work(folder / "short.csv", [folder / "long.csv"], [_write(folder / "long.csv", minutes)])


def load(_: Path) -> Callable[[Path], Any]:
    model = cards.starter("motion")
    return lambda path: analyse.analyse_file(path, model, None, lambda _: None)["spans"]


def _write(path: Path, minutes: int) -> list[Span]:
    moves = [_MOVES[minute % len(_MOVES)] for minute in range(minutes)]
    rows = wrists.worn([(move, 60) for move in moves], _RATE_HZ, np.random.default_rng(SEED))
    times = (
        pl.Series((rows[:, 0] + _FIRST_TS) * 1000).round().cast(pl.Int64).cast(pl.Datetime("ms"))
    )
    axes = {f"Wrist {axis}": rows[:, at] for at, axis in enumerate("XYZ", 1)}
    pl.DataFrame({"Timestamp": times, **axes}).write_csv(path, float_precision=4)
    return [Span(move, 60 * minute, 60 * minute + 60) for minute, move in enumerate(moves)]
