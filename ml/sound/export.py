"""A sound model as ONNX: `python -m ml.sound.export MODEL OUT`."""

import io
import sys
import warnings
from pathlib import Path

import torch

from ml import cards
from ml.sound import features, rhythm, weights
from ml.sound.network import Crnn


def to_onnx(network: Crnn) -> bytes:
    power = torch.ones(1, 2 * rhythm.STRIDE * features.POOLING, features.FFT // 2 + 1)
    beats = torch.ones(1, rhythm.CHANNELS, 2, rhythm.RATES)
    onnx = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.eval(),
            (power, beats),
            onnx,  # type: ignore[arg-type]
            dynamo=False,  # the newer exporter cannot leave a GRU's length open
            input_names=["power", "beats"],
            dynamic_axes={"power": {1: "spectra"}, "beats": {2: "columns"}},
        )
    return onnx.getvalue()


if __name__ == "__main__":
    Path(sys.argv[2]).write_bytes(to_onnx(weights.load(cards.load(Path(sys.argv[1]), "sound"))))
