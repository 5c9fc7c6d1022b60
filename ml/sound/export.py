"""A sound model, for the runtime."""

import torch

from ml.cards import Model
from ml.exporting import Export
from ml.sound import features, rhythm, weights
from ml.sound.network import Crnn
from ml.sound.quantising import quantised


def of(network: Crnn) -> Export:
    power = torch.ones(1, 2 * rhythm.STRIDE * features.POOLING, features.FFT // 2 + 1)
    beats = torch.ones(1, rhythm.CHANNELS, 2, rhythm.RATES)
    return Export(
        network,
        {"power": power, "beats": beats},
        {"power": [1], "beats": [2]},
        quantised if network.shape.cnn else None,
    )


def load(model: Model) -> Export:
    return of(weights.load(model))
