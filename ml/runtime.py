"""Runs models with OpenVINO, which was the fastest CPU runtime measured.

A model is exported on first use, by a process of its own, so that a worker never holds torch.
"""

import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np
import openvino
from filelock import FileLock
from numpy.typing import NDArray
from platformdirs import user_cache_path

from ml.cards import Model
from ml.errors import BadInputError


class Session:
    def __init__(self, onnx: bytes | Path, threads: int = 1, at_once: int = 1) -> None:
        """A file may be in any format that OpenVINO reads. Callers past `at_once` wait."""
        core = openvino.Core()
        options = {"INFERENCE_NUM_THREADS": threads * at_once, "NUM_STREAMS": at_once}
        model = core.compile_model(
            core.read_model(onnx), "CPU", options | {"ENABLE_CPU_PINNING": False}
        )
        self._inputs, self._free = len(model.inputs), SimpleQueue[openvino.InferRequest]()
        for _ in range(at_once):
            self._free.put(model.create_infer_request())

    def run(self, *inputs: NDArray[Any]) -> NDArray[np.float32]:
        """The first output, for one example. An export drops a last input that it never uses."""
        return self.run_all(*inputs)[0]

    def run_all(self, *inputs: NDArray[Any]) -> list[NDArray[np.float32]]:
        request = self._free.get()
        try:
            outputs = request.infer([np.ascontiguousarray(x[None]) for x in inputs[: self._inputs]])
        finally:
            self._free.put(request)
        return [each[0] for each in outputs.to_tuple()]


def exported(model: Model, exporter: str) -> bytes:
    """`exporter` is a module that, run with a model's folder and a path, writes ONNX there."""
    cache = Path(os.environ.get("SITEPORTAL_CACHE_DIR") or user_cache_path("siteportal"))
    cache.mkdir(parents=True, exist_ok=True)
    path = cache / f"{model.card.sha256[:32]}-{exporter}-{version('siteportal')}.onnx"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            draft = path.with_suffix(".draft")
            command = [sys.executable, "-P", "-m", exporter, str(model.folder), str(draft)]
            done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
            if done.returncode:
                cause = done.stderr.strip().rpartition("\n")[2]
                raise BadInputError(f"The model in {model.folder} cannot be loaded: {cause}")
            draft.replace(path)
    return path.read_bytes()
