"""A model of work steps as ONNX: `python -m ml.steps.export MODEL OUT`."""

import sys
from pathlib import Path

import torch

from ml import cards, exporting
from ml.pose.skeletons import BODY
from ml.steps import network
from ml.steps.features import CHANNELS


def to_onnx(trained: network.Network) -> bytes:
    return exporting.of(trained, {"joints": torch.zeros(1, 20, BODY, CHANNELS)}, {"joints": [1]})


if __name__ == "__main__":
    Path(sys.argv[2]).write_bytes(to_onnx(network.load(cards.load(Path(sys.argv[1]), "steps"))))
