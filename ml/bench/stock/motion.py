"""pandas, then the starter's WorkerNeXt in eager torch, once for each window."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import safetensors.numpy
import torch

from ml import cards, spans
from ml.motion import features, network, signals
from ml.motion.classes import OTHER
from ml.motion.recognising import SCALES

_AT_ONCE = 128


def load(_: Path) -> Callable[[Path], Any]:
    model = cards.starter("motion")
    trained, spec, names = (
        network.load(model),
        signals.Spec(**model.card.input),
        [*model.card.labels, OTHER],
    )
    scales, hop_s = (
        safetensors.numpy.load_file(model.folder / cards.WEIGHTS)[SCALES],
        spec.length // 2 / spec.rate_hz,
    )

    @torch.inference_mode()
    def classify(path: Path) -> list[dict[str, Any]]:
        table = pd.read_csv(path, index_col=0, parse_dates=True)
        values = (
            table.resample(f"{1000 // spec.rate_hz}ms").mean().interpolate().to_numpy(np.float32)
        )
        firsts, best = signals.firsts([(0, len(values))], spec.length), []
        for some in np.split(firsts, range(_AT_ONCE, len(firsts), _AT_ONCE)):
            windows = values[some[:, None] + np.arange(spec.length)]
            given = features.of(windows, spec, np.zeros((len(some), 3), np.float32), scales)
            best += trained(torch.from_numpy(given)).argmax(1).tolist()
        found = (
            spans.Span(names[x], (n + 0.5) * hop_s, (n + 1.5) * hop_s) for n, x in enumerate(best)
        )
        return list(map(asdict, spans.merge(found)))

    return classify
