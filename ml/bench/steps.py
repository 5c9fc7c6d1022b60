"""Keypoint tables of stick figures, at 30 frames a second, and a model trained on others."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from ml import cards
from ml.bench.timed_labels import accuracy
from ml.bench.trial import SEED, Work
from ml.datasets import BACKGROUND
from ml.simulate import procedures
from ml.steps import analyse

__all__ = ["accuracy", "load", "record"]
_RATE_HZ, _RUNS_A_MINUTE, _TRAINING_STEPS = 30, 2, 80


def record(folder: Path, minutes: int) -> Work:
    taught = procedures.write_data_set(folder / "taught", 8, seed=0)
    train = import_module("ml.steps.train").train  # here, or our pipeline would load torch
    train([taught], folder / "model", None, lambda *_: None, steps=_TRAINING_STEPS)
    rng, paths, truths = np.random.default_rng(SEED), [], []
    for number, order in enumerate(
        [procedures.ORDER[:1]] + [procedures.ORDER] * minutes * _RUNS_A_MINUTE
    ):
        poses, spans = procedures.acted(rng, order, _RATE_HZ)
        paths.append(procedures.write_table(folder / f"{number}.csv", poses))
        truths.append([span for span in spans if span.label != BACKGROUND])
    return Work(paths[0], paths[1:], truths[1:])


def load(folder: Path) -> Callable[[Path], Any]:
    model = cards.load(folder / "model", "steps")
    return lambda path: analyse.analyse_file(path, model, None, lambda _: None)["spans"]
