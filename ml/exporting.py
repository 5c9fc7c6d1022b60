"""A network as the runtime takes it. `python -m ml.exporting EXPORTER MODEL OUT` writes ONNX."""

import io
import sys
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ml import cards


@dataclass(frozen=True)
class Export:
    """`free` lists the axes of each input whose length is left open, beside the batch's."""

    network: nn.Module
    examples: Mapping[str, Tensor]
    free: Mapping[str, list[int]] = field(default_factory=dict)
    for_cpu: Callable[[Any], nn.Module] | None = None  # makes a quicker one

    def module(self) -> nn.Module:
        return self.network

    def onnx(self) -> bytes:
        onnx, network = io.BytesIO(), self.for_cpu(self.network) if self.for_cpu else self.network
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                network.eval(),
                tuple(self.examples.values()),
                onnx,  # type: ignore[arg-type]
                dynamo=False,  # the newer exporter cannot leave a GRU's length open
                input_names=list(self.examples),
                dynamic_axes={name: [0, *self.free.get(name, [])] for name in self.examples},
            )
        return onnx.getvalue()


if __name__ == "__main__":
    exporter, folder, out = sys.argv[1:]
    Path(out).write_bytes(import_module(exporter).load(cards.load(Path(folder), None)).onnx())
