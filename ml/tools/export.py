"""The classifier as ONNX: `python -m ml.tools.export MODEL OUT`."""

import sys
from pathlib import Path

import torch

from ml import cards, exporting
from ml.tools import classifier
from ml.tools.crops import SIDE_PX

if __name__ == "__main__":
    loaded = classifier.load(cards.load(Path(sys.argv[1]), "tools"))
    crops = torch.zeros(1, SIDE_PX, SIDE_PX, 3, dtype=torch.uint8)
    Path(sys.argv[2]).write_bytes(exporting.of(loaded, {"crops": crops}, {}))
