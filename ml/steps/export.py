"""A model of work steps as ONNX: `python -m ml.steps.export MODEL OUT`."""

import sys
from pathlib import Path

import torch

from ml import cards, exporting
from ml.pose.skeletons import BODY
from ml.steps import network
from ml.steps.features import CHANNELS


class _SideBySide(torch.nn.ModuleList):
    def forward(self, joints: torch.Tensor) -> torch.Tensor:
        return torch.cat([each(joints) for each in self], 1)


def to_onnx(*networks: network.Network) -> bytes:
    """Its output holds each network's classes in turn."""
    whole = _SideBySide(networks).eval()
    return exporting.of(whole, {"joints": torch.zeros(1, 20, BODY, CHANNELS)}, {"joints": [1]})


if __name__ == "__main__":
    Path(sys.argv[2]).write_bytes(to_onnx(*network.load(cards.load(Path(sys.argv[1]), "steps"))))
