"""ONNX Runtime, for CUDA. Run as a program, it fails with the cause unless CUDA works."""

import re
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from functools import cache
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

CUDA, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
_CUDA_OPTIONS = {
    "use_tf32": "0",  # so that a finding does not depend on which worker made it
    "cudnn_conv_algo_search": "HEURISTIC",  # or each new size of picture starts a long search
    "arena_extend_strategy": "kSameAsRequested",  # other workers share the GPU
}
# It has no class of error for this. These are the words of its arena, CUDA, and cuBLAS or cuDNN.
_NO_MEMORY = re.compile(
    r"Failed to allocate memory|Available memory of|out of memory|ALLOC(ATION)?_FAILED|bad_alloc"
)
_FATAL = 4  # a level of its log: whatever else goes wrong is raised too
_TRIAL = """
<ir_version: 9, opset_import: ["": 17]>
trial (float[1, 1, 4, 4] x, float[1, 1, 3, 3] w) => (float[1, 1, 2, 2] z) {
    y = Conv(x, w)
    z = MatMul(y, y)
}
"""


class Engine:
    def __init__(self, onnx: bytes, provider: str = CUDA) -> None:
        if provider not in onnxruntime.get_available_providers():
            raise RuntimeError("The onnxruntime that is installed has no CUDA")
        if provider == CUDA:
            _load_libraries()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, _FATAL
        chosen = provider, _CUDA_OPTIONS if provider == CUDA else {}
        # Left to itself it would go on with the CPU, while the health page said CUDA.
        self._session = onnxruntime.InferenceSession(onnx, options, [chosen], enable_fallback=False)
        if provider not in self._session.get_providers():
            raise RuntimeError("ONNX Runtime could not load the libraries of CUDA")
        self._names = [each.name for each in self._session.get_inputs()]

    def __call__(self, inputs: Sequence[NDArray[Any]]) -> Sequence[NDArray[np.float32]]:
        try:
            return self._session.run(None, dict(zip(self._names, inputs, strict=False)))
        except Exception as error:
            if _NO_MEMORY.search(str(error)):
                raise MemoryError("The GPU has too little free memory for the model.") from error
            raise


def halved(onnx: bytes) -> bytes:
    """The same model in half precision, which takes and gives what it did."""
    from onnx import load_from_string
    from onnxruntime.transformers.float16 import convert_float_to_float16

    return convert_float_to_float16(load_from_string(onnx), keep_io_types=True).SerializeToString()


@cache
def _load_libraries() -> None:
    """Those that pip installed lie where the linker does not look."""
    with redirect_stdout(sys.stderr):  # what it prints would spoil a command's JSON
        onnxruntime.preload_dlls()


if __name__ == "__main__":
    from onnx.parser import parse_model

    try:
        engine = Engine(parse_model(_TRIAL).SerializeToString())
        engine([np.ones((1, 1, side, side), np.float32) for side in (4, 3)])
    except Exception as error:
        sys.exit(" ".join(str(error).split())[:300])
