"""A WAV file of continuous tool sound."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr

from ml import cards
from ml.bench.timed_labels import accuracy
from ml.bench.trial import SEED, Work
from ml.media.audio import SAMPLE_RATE_HZ
from ml.simulate import sounds
from ml.sound import analyse
from ml.spans import Span

__all__ = ["accuracy", "load", "record"]
_FILE_RATE_HZ = 44_100


def record(folder: Path, minutes: int) -> Work:
    _write(folder / "short.wav", 1)
    return Work(folder / "short.wav", [folder / "long.wav"], [_write(folder / "long.wav", minutes)])


def load(_: Path) -> Callable[[Path], Any]:
    model = cards.starter("sound")
    return lambda path: analyse.analyse_file(path, model, None, lambda _: None)["spans"]


def _write(path: Path, minutes: int) -> list[Span]:
    rng, tools, truth = np.random.default_rng(SEED), sorted(set(sounds.VOICES) - {"background"}), []
    with soundfile.SoundFile(path, "w", _FILE_RATE_HZ, 1) as file:
        for minute in range(minutes):
            plan = [Span(str(rng.choice(tools)), start, start + 10) for start in range(0, 60, 10)]
            file.write(soxr.resample(sounds.site(plan, 60, rng), SAMPLE_RATE_HZ, _FILE_RATE_HZ))
            truth += [span.shifted(60 * minute) for span in plan]
    return truth
