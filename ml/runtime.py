"""Runs models: on a GPU with ONNX Runtime, or else on the CPU with OpenVINO.

A model is exported on first use, by a process of its own, so that a worker never holds torch.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from platformdirs import user_cache_path

from ml import devices
from ml.batches import Halving
from ml.cards import Model
from ml.errors import BadInputError

Inputs = Sequence[NDArray[Any]]
Outputs = Sequence[NDArray[np.float32]]
Engine = Callable[[Inputs], Outputs]

GPU_BATCH = 16
_EXPORT_FORMAT = 4  # raise it when exports change, or a cached one would be used


class Session:
    def __init__(
        self,
        onnx: bytes | Path,
        threads: int = 1,
        at_once: int = 1,
        batch: int = 1,
        is_half: bool = False,
    ) -> None:
        """`batch` is what suits a CPU: one, unless the examples are tiny. `is_half` lets a GPU
        work in half precision, which suits networks for pictures."""
        self._engine, size = _engine(onnx, threads, at_once, batch, is_half)
        self.batches = Halving(size)

    def run_all(self, *inputs: NDArray[Any]) -> Outputs:
        """For one example. An export drops a last input that it never uses."""
        return self._together([inputs])[0]

    def run_each(self, examples: Iterable[Inputs]) -> Iterator[Outputs]:
        """Each one's outputs. Neighbours of one shape go together, and it reads a batch ahead."""
        for _, alike in groupby(examples, lambda inputs: [x.shape for x in inputs]):
            for some in self.batches.gathered(alike):
                yield from self._together(some)

    def _together(self, examples: Sequence[Inputs]) -> list[Outputs]:
        return self.batches.run(len(examples), partial(self._parts, examples))

    def _parts(self, examples: Sequence[Inputs], parts: list[slice]) -> list[Outputs]:
        batches = ([_stacked(x) for x in zip(*examples[part], strict=True)] for part in parts)
        return [each for its in batches for each in zip(*self._engine(its), strict=True)]


def _stacked(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    return np.ascontiguousarray(np.array(arrays) if arrays[1:] else arrays[0][None])


def _engine(
    onnx: bytes | Path, threads: int, at_once: int, batch: int, is_half: bool
) -> tuple[Engine, int]:
    """With its first size of batch. A file is in a format that only OpenVINO reads."""
    if isinstance(onnx, bytes) and devices.is_cuda():
        from ml.engines import onnx_runtime

        return onnx_runtime.Engine(onnx_runtime.halved(onnx) if is_half else onnx), max(
            batch, GPU_BATCH
        )
    from ml.engines import open_vino

    return open_vino.Engine(onnx, threads, at_once, batch), batch


def exported(model: Model, exporter: str) -> bytes:
    """`exporter` is a module that, run with a model's folder and a path, writes ONNX there."""
    cache = Path(os.environ.get("SITEPORTAL_CACHE_DIR") or user_cache_path("siteportal"))
    cache.mkdir(parents=True, exist_ok=True)
    key = model.card.sha256[:32], exporter, version("siteportal"), str(_EXPORT_FORMAT)
    path = cache / f"{'-'.join(key)}.onnx"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            draft = path.with_suffix(".draft")
            command = [sys.executable, "-P", "-m", exporter, str(model.folder), str(draft)]
            done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
            if done.returncode:
                last = done.stderr.strip().rpartition("\n")[2]
                cause = last.removeprefix("ml.errors.BadInputError: ")
                raise BadInputError(f"The model in {model.folder} cannot be loaded: {cause}")
            draft.replace(path)
    return path.read_bytes()
