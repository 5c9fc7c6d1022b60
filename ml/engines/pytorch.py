"""PyTorch, for CUDA. Run as a program, it fails with the cause unless CUDA works."""

import copy
import re
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

# Only PyTorch's allocator for CUDA has a class of error for this. cuBLAS and cuDNN have their own.
_NO_MEMORY = re.compile(r"out of memory|ALLOC(ATION)?_FAILED|can't allocate memory")
_TURN = threading.Lock()  # cuDNN's flags are the process's, and so is the GPU's memory


class Engine:
    def __init__(self, network: nn.Module, is_half: bool, device: str = "cuda") -> None:
        """It runs a copy of the network."""
        with _if_there_is_room():
            self._network = copy.deepcopy(network).to(device).eval()
        self._device, self._is_half = device, is_half

    def __call__(self, inputs: Sequence[NDArray[Any]]) -> Sequence[NDArray[np.float32]]:
        precision = torch.autocast(self._device, torch.float16, self._is_half)
        # cuDNN takes seconds to plan for each new size of picture, and a camera's windows have
        # many. With TF32 a finding would depend on the worker's card.
        kernels = torch.backends.cudnn.flags(enabled=not self._is_half, allow_tf32=False)
        with _if_there_is_room(), _TURN, kernels, torch.inference_mode(), precision:
            said = self._network(*(torch.tensor(x, device=self._device) for x in inputs))
            every = [said] if isinstance(said, Tensor) else said
            return [x.float().cpu().numpy() for x in every]


@contextmanager
def _if_there_is_room() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if _NO_MEMORY.search(str(error)):
            raise MemoryError("The GPU has too little free memory for the model.") from error
        raise


if __name__ == "__main__":
    if not torch.version.cuda:
        sys.exit("this build of PyTorch has no CUDA")
    try:
        trial = Engine(nn.Sequential(nn.Conv2d(1, 1, 3), nn.Linear(2, 2)), is_half=False)
        trial([np.ones((1, 1, 4, 4), np.float32)])
    except Exception as error:
        sys.exit(" ".join(str(error).split())[:300])
