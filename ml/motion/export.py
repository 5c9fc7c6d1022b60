"""The network as ONNX: `python -m ml.motion.export MODEL OUT`."""

import sys
from pathlib import Path

import torch
from torch import nn

from ml import cards, exporting
from ml.motion import features, network
from ml.motion.signals import Spec


def to_onnx(trained: network.Network, spec: Spec) -> bytes:
    """One example is any number of windows."""
    windows = torch.zeros(1, 2, spec.length, features.channels(spec))
    whole = nn.Sequential(trained, nn.Unflatten(0, (1, -1)))
    return exporting.of(whole, {"windows": windows}, {"windows": [1]})


if __name__ == "__main__":
    model = cards.load(Path(sys.argv[1]), "motion")
    Path(sys.argv[2]).write_bytes(to_onnx(network.load(model), Spec(**model.card.input)))
