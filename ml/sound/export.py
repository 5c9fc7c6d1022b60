"""A sound model as ONNX: `python -m ml.sound.export MODEL OUT`."""

import sys
from pathlib import Path

import torch

from ml import cards, exporting
from ml.sound import features, rhythm, weights
from ml.sound.network import Crnn
from ml.sound.quantising import quantised


def to_onnx(network: Crnn) -> bytes:
    power = torch.ones(1, 2 * rhythm.STRIDE * features.POOLING, features.FFT // 2 + 1)
    beats = torch.ones(1, rhythm.CHANNELS, 2, rhythm.RATES)
    return exporting.of(
        quantised(network) if network.shape.cnn else network,
        {"power": power, "beats": beats},
        {"power": [1], "beats": [2]},
    )


if __name__ == "__main__":
    Path(sys.argv[2]).write_bytes(to_onnx(weights.load(cards.load(Path(sys.argv[1]), "sound"))))
