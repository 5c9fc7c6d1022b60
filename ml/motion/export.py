"""The network, for the runtime."""

import torch

from ml.cards import Model
from ml.exporting import Export
from ml.motion import features, network
from ml.motion.signals import Spec


def of(trained: network.Network, spec: Spec) -> Export:
    windows = torch.zeros(2, spec.length, features.channels(spec))
    return Export(trained, {"windows": windows}, for_cpu=network.pooled_first)


def load(model: Model) -> Export:
    return of(network.load(model), Spec(**model.card.input))
