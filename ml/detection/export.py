"""A detector as ONNX: `python -m ml.detection.export MODEL OUT`."""

import json
import sys
from pathlib import Path

import torch
from torch import Tensor, nn

from ml import cards, exporting
from ml.detection import network


class _Exported(nn.Module):
    """Pictures as they are stored, in; a box and the class scores of every anchor, out."""

    def __init__(self, inner: network.Network) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, pictures: Tensor) -> Tensor:
        logits, sides = self.inner.logits(pictures.permute(0, 3, 1, 2).float()), 4 * network.BINS
        return torch.cat([self.inner.head.dfl(logits[:, :sides]), logits[:, sides:].sigmoid()], 1)


def to_onnx(trained: network.Network) -> bytes:
    pictures = torch.zeros(1, 64, 96, 3, dtype=torch.uint8)
    return exporting.of(_Exported(trained), {"pictures": pictures}, {"pictures": [1, 2]})


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    sense = json.loads((folder / "card.json").read_bytes())["sense"]
    Path(sys.argv[2]).write_bytes(to_onnx(network.load(cards.load(folder, sense))))
