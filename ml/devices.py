"""Which device runs the models. Imports no model's library, so that any process may ask."""

import ctypes
import os
import subprocess
import sys
from collections.abc import Iterable
from functools import cache
from itertools import accumulate
from pathlib import Path

_PCI = Path("/sys/bus/pci/devices")
_NVIDIA, _DISPLAY = "0x10de", "0x03"  # a PCI vendor and class
_TRIAL = [sys.executable, "-P", "-m", "ml.engines.pytorch"]
_TRIAL_S, _WORTH_A_GPU_BYTES = 120, 10**8
_MEND = (
    "They need an NVIDIA driver for CUDA 13, and PyTorch's build for CUDA: "
    "`pip install --force-reinstall torch torchvision`."
)
_NO_DRIVER = (
    "This machine has an NVIDIA GPU, but CUDA finds none. Install NVIDIA's driver, or give the "
    "container the GPU. To stay on the CPU, set CUDA_VISIBLE_DEVICES=-1."
)


def name() -> str:
    """As in "CPU" or "CUDA: NVIDIA H100"."""
    return f"CUDA: {_gpu()}" if is_cuda() else "CPU"


def choose_for(paths: Iterable[Path]) -> None:
    """For a process that ends with these files. A CPU finishes a few before a GPU is ready."""
    files = (each for path in paths for each in (path, *path.rglob("*")) if each.is_file())
    if all(total < _WORTH_A_GPU_BYTES for total in accumulate(x.stat().st_size for x in files)):
        os.environ.setdefault("CUDA_VISIBLE_DEVICES", "-1")


def is_cuda() -> bool:
    return bool(_gpu()) and not problem()


@cache
def problem() -> str:
    """Why the models cannot use this machine's NVIDIA GPU, and the mend. Empty if they can, if
    there is none, or if it has been hidden on purpose."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return ""
    if not _gpu():
        return _NO_DRIVER if _has_card() else ""
    if cause := _failure():
        return f"The models cannot use the {_gpu()}: {cause} {_MEND}"
    return ""


@cache
def _gpu() -> str:
    """The first that CUDA shows. The driver is asked, since NVML ignores CUDA_VISIBLE_DEVICES."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return ""
    device, text = ctypes.c_int(), ctypes.create_string_buffer(256)
    if driver.cuInit(0) or driver.cuDeviceGet(ctypes.byref(device), 0):
        return ""
    driver.cuDeviceGetName(text, len(text), device)
    return text.value.decode()


def _has_card() -> bool:
    return any(
        vendor.read_text().startswith(_NVIDIA)
        and vendor.with_name("class").read_text().startswith(_DISPLAY)
        for vendor in _PCI.glob("*/vendor")
    )


def _failure() -> str:
    """Only running a model shows that the libraries fit. That is done in a process of its own,
    so that asking holds none of the GPU's memory, and a crash does no harm."""
    try:
        done = subprocess.run(
            _TRIAL, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=_TRIAL_S
        )
    except subprocess.TimeoutExpired:
        return f"it did not answer in {_TRIAL_S} s."
    cause = done.stderr.strip().rpartition("\n")[2].rstrip(".") or "a trial crashed"
    return f"{cause}." if done.returncode else ""
