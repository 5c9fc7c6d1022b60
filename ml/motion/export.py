"""The network as ONNX: `python -m ml.motion.export MODEL OUT`."""

import sys
from pathlib import Path

import torch

from ml import cards, exporting
from ml.motion import features, network
from ml.motion.signals import Spec


def to_onnx(trained: network.Network, spec: Spec) -> bytes:
    windows = torch.zeros(2, spec.length, features.channels(spec))
    return exporting.of(trained, {"windows": windows}, {})


if __name__ == "__main__":
    model = cards.load(Path(sys.argv[1]), "motion")
    Path(sys.argv[2]).write_bytes(to_onnx(network.load(model), Spec(**model.card.input)))
