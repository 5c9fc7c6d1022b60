"""A detector as ONNX: `python -m ml.detection.export MODEL OUT`."""

import io
import json
import sys
import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

from ml import cards
from ml.detection import network


class _Exported(nn.Module):
    """Pictures as they are stored, in; a box and the class scores of every anchor, out."""

    def __init__(self, inner: network.Network) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, pictures: Tensor) -> Tensor:
        head = self.inner.head
        raw = head.forward_head(
            self.inner.levels(pictures.permute(0, 3, 1, 2).float()), **head.one2many
        )
        return torch.cat([head.dfl(raw["boxes"]), raw["scores"].sigmoid()], 1)


def to_onnx(trained: network.Network) -> bytes:
    onnx = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _Exported(trained).eval(),
            (torch.zeros(1, 64, 96, 3, dtype=torch.uint8),),
            onnx,  # type: ignore[arg-type]
            dynamo=False,
            input_names=["pictures"],
            dynamic_axes={"pictures": {1: "height", 2: "width"}},
        )
    return onnx.getvalue()


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    sense = json.loads((folder / "card.json").read_bytes())["sense"]
    Path(sys.argv[2]).write_bytes(to_onnx(network.load(cards.load(folder, sense))))
