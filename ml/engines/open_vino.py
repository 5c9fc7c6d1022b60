"""OpenVINO, the fastest on a CPU while the inputs keep their size."""

from collections.abc import Sequence
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np
import openvino
from numpy.typing import NDArray


class Engine:
    def __init__(self, onnx: bytes | Path, at_once: int, batch: int) -> None:
        """A file may be in any format that OpenVINO reads. Callers past `at_once` wait."""
        core = openvino.Core()
        model = core.read_model(onnx)
        if batch == 1:  # a shape that is known compiles to quicker code
            shapes = {each: list(each.get_partial_shape()) for each in model.inputs}
            model.reshape({each: [1, *shape[1:]] for each, shape in shapes.items()})
        options = {"INFERENCE_NUM_THREADS": at_once, "NUM_STREAMS": at_once}
        compiled = core.compile_model(model, "CPU", options | {"ENABLE_CPU_PINNING": False})
        self._inputs, self._free = len(model.inputs), SimpleQueue[openvino.InferRequest]()
        for _ in range(at_once):
            self._free.put(compiled.create_infer_request())

    def __call__(self, inputs: Sequence[NDArray[Any]]) -> Sequence[NDArray[np.float32]]:
        request = self._free.get()
        try:
            return request.infer(list(inputs[: self._inputs])).to_tuple()
        finally:
            self._free.put(request)
