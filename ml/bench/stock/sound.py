"""librosa, then the starter's weights as the paper's CRNN, in eager torch."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import librosa
import numpy as np
import torch
from torch import nn

from ml import cards
from ml.sound import weights
from ml.sound.decoding import Thresholds
from ml.sound.network import L4Pool

_CLIP = 500  # spectra: the paper's 10 s


def load(_: Path) -> Callable[[Path], Any]:
    model = cards.starter("sound")
    network, labels = weights.load(model), model.card.labels
    for index, layer in enumerate(network.features):
        if isinstance(layer, L4Pool):
            network.features[index] = nn.LPPool2d(4, layer.size)
    thresholds = Thresholds(0.2, dict.fromkeys(labels, 0.7))

    @torch.inference_mode()
    def spans(path: Path) -> list[dict[str, Any]]:
        samples, rate = librosa.load(path, sr=22_050)
        mel = librosa.feature.melspectrogram(
            y=samples, sr=rate, n_fft=2048, win_length=882, hop_length=441, n_mels=64
        )
        clips = torch.from_numpy(np.log(mel.T + 1e-8)).split(_CLIP)
        frames = (network.features(c[None, None])[..., 0].mT for c in clips if len(c) >= 4)
        scores = torch.cat([network.head(network.gru(x)[0])[0].sigmoid() for x in frames])
        found = filter(thresholds.passes, thresholds.candidates(scores.numpy(), labels))
        return list(map(asdict, found))

    return spans
