"""Ours against the stock pipeline: librosa, then the same CRNN weights in eager torch."""

import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import librosa
import numpy as np
import soundfile
import soxr
import torch
from torch import nn

from ml.cards import Model
from ml.media.audio import SAMPLE_RATE_HZ
from ml.simulate import sounds
from ml.sound import analyse, weights
from ml.sound.decoding import Thresholds
from ml.sound.network import Crnn, L4Pool
from ml.spans import Span

_FILE_RATE_HZ = 44_100
_STOCK_CLIP = 500  # spectra: the paper's 10 s


def run(model: Model, minutes: int) -> dict[str, Any]:
    """CPU time on one thread, for a WAV file of continuous tool sound. Both are warmed up first."""
    torch.set_num_threads(1)
    network = weights.load(model)
    for index, layer in enumerate(network.features):
        if isinstance(layer, L4Pool):
            network.features[index] = nn.LPPool2d(4, layer.size)
    pipelines: dict[str, Callable[[Path], object]] = {
        "stock": lambda path: _stock(path, network, model.card.labels),
        "ours": lambda path: analyse.analyse_file(path, model, None, lambda _: None),
    }
    cpu_s = {}
    with tempfile.TemporaryDirectory() as folder:
        short, long = (
            _record(Path(folder) / "short.wav", 1),
            _record(Path(folder) / "long.wav", minutes),
        )
        for name, pipeline in pipelines.items():
            pipeline(short)
            began = time.process_time()
            pipeline(long)
            cpu_s[name] = time.process_time() - began
    return {
        "minutes": minutes,
        "stock_cpu_s": round(cpu_s["stock"], 2),
        "ours_cpu_s": round(cpu_s["ours"], 2),
        "ratio": round(cpu_s["stock"] / cpu_s["ours"], 2),
    }


def _record(path: Path, minutes: int) -> Path:
    rng, tools = np.random.default_rng(), sorted(set(sounds.VOICES) - {"background"})
    with soundfile.SoundFile(path, "w", _FILE_RATE_HZ, 1) as file:
        for _ in range(minutes):
            plan = [Span(rng.choice(tools), start, start + 10) for start in range(0, 60, 10)]
            file.write(soxr.resample(sounds.site(plan, 60, rng), SAMPLE_RATE_HZ, _FILE_RATE_HZ))
    return path


@torch.inference_mode()
def _stock(path: Path, network: Crnn, labels: Sequence[str]) -> list[Span]:
    samples, rate = librosa.load(path, sr=22_050)
    mel = librosa.feature.melspectrogram(
        y=samples, sr=rate, n_fft=2048, win_length=882, hop_length=441, n_mels=64
    )
    clips = torch.from_numpy(np.log(mel.T + 1e-8)).split(_STOCK_CLIP)
    frames = (network.features(c[None, None])[..., 0].mT for c in clips if len(c) >= 4)
    scores = torch.cat([network.head(network.gru(x)[0])[0].sigmoid() for x in frames])
    thresholds = Thresholds(0.2, dict.fromkeys(labels, 0.7))
    return list(filter(thresholds.passes, thresholds.candidates(scores.numpy(), labels)))
