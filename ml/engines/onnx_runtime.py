"""ONNX Runtime, for pictures whose size keeps changing: OpenVINO takes 5 ms over each change."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray


class Engine:
    def __init__(self, onnx: bytes | Path) -> None:
        """It runs on its caller's thread, and any number may call at once."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # which would keep a plan for every size
        self._session = onnxruntime.InferenceSession(onnx, options, ["CPUExecutionProvider"])
        self._names = [each.name for each in self._session.get_inputs()]

    def __call__(self, inputs: Sequence[NDArray[Any]]) -> Sequence[NDArray[np.float32]]:
        return self._session.run(None, dict(zip(self._names, inputs, strict=True)))
