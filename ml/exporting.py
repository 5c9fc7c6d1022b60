"""A network as ONNX, for the runtime."""

import io
import warnings
from collections.abc import Mapping

import torch
from torch import Tensor, nn


def of(network: nn.Module, examples: Mapping[str, Tensor], free: Mapping[str, list[int]]) -> bytes:
    """`free` lists the axes of each input whose length is left open, beside the batch's."""
    onnx = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.eval(),
            tuple(examples.values()),
            onnx,  # type: ignore[arg-type]
            dynamo=False,  # the newer exporter cannot leave a GRU's length open
            input_names=list(examples),
            dynamic_axes={name: [0, *free.get(name, [])] for name in examples},
        )
    return onnx.getvalue()
