"""Runs models: on a GPU with PyTorch, or else on the CPU with OpenVINO or ONNX Runtime.

For the CPU a model is exported on first use, by another process, so the worker never holds torch.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Any, Protocol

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
_EXPORTING = [sys.executable, "-P", "-m", "ml.exporting"]
_EXPORT_FORMAT = 6  # raise it when exports change, or a cached one would be used


class Network(Protocol):
    """In the form that each engine takes."""

    def module(self) -> Any: ...
    def onnx(self) -> bytes: ...


@dataclass(frozen=True)
class Saved:
    """A network of a model. `exporter` is a module whose `load` gives its `exporting.Export`."""

    model: Model
    exporter: str

    def module(self) -> Any:
        load = import_module(self.exporter).load
        try:
            return load(self.model).module()
        except Exception as error:
            raise self._refusal(str(error)) from error

    def onnx(self) -> bytes:
        cache = Path(os.environ.get("SITEPORTAL_CACHE_DIR") or user_cache_path("siteportal"))
        cache.mkdir(parents=True, exist_ok=True)
        key = self.model.card.sha256[:32], self.exporter, version("siteportal"), str(_EXPORT_FORMAT)
        path = cache / f"{'-'.join(key)}.onnx"
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                self._export(draft := path.with_suffix(".draft"))
                draft.replace(path)
        return path.read_bytes()

    def _export(self, out: Path) -> None:
        command = [*_EXPORTING, self.exporter, str(self.model.folder), str(out)]
        done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        if done.returncode:
            last = done.stderr.strip().rpartition("\n")[2]
            raise self._refusal(last.removeprefix("ml.errors.BadInputError: "))

    def _refusal(self, cause: str) -> BadInputError:
        return BadInputError(f"The model in {self.model.folder} cannot be loaded: {cause}")


class Session:
    def __init__(
        self,
        network: Network | Path,
        at_once: int = 1,
        batch: int = 1,
        is_half: bool = False,
        has_many_sizes: bool = False,
    ) -> None:
        """`batch` is what suits a CPU: one, unless the examples are tiny. `is_half` lets a GPU
        work in half precision, which suits networks for pictures. `at_once` limits the threads
        that run it together, unless it `has_many_sizes`."""
        self._engine, size = _engine(network, at_once, batch, is_half, has_many_sizes)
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
    network: Network | Path, at_once: int, batch: int, is_half: bool, has_many_sizes: bool
) -> tuple[Engine, int]:
    """With its first size of batch. A file is in a format that only OpenVINO reads."""
    if not isinstance(network, Path) and devices.is_cuda():
        from ml.engines import pytorch

        return pytorch.Engine(network.module(), is_half), max(batch, GPU_BATCH)
    stored = network if isinstance(network, Path) else network.onnx()
    if has_many_sizes:
        from ml.engines import onnx_runtime

        return onnx_runtime.Engine(stored), batch
    from ml.engines import open_vino

    return open_vino.Engine(stored, at_once, batch), batch
