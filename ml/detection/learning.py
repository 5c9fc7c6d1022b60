"""The training loop of the networks that have a pretrained `trunk`."""

import copy
import ctypes
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader, Dataset

from ml.training import DEVICE, Parts

_RATES = {"trunk": 3e-4, "rest": 2.5e-3}


class Learner[Net: nn.Module]:
    """Keeps a running average of the weights, which does better than the last step's."""

    def __init__(self, network: Net, steps: int, pace: float, trunk_waits: int = 0) -> None:
        keep_freed_memory()
        torch.manual_seed(0)
        self.network, self.steps = network, steps
        network.to(DEVICE, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        self.optimiser = torch.optim.AdamW(_groups(network), fused=True)
        warm = min(100, steps // 8 + 1)

        def rate(waits: int) -> Callable[[int], float]:
            return lambda step: pace * min(max(step + 1 - waits, 0) / warm, 1.03 - step / steps, 1)

        rates = [rate(trunk_waits)] * 2 + [rate(0)] * 2
        self.schedule = torch.optim.lr_scheduler.LambdaLR(self.optimiser, rates)
        mean = get_ema_multi_avg_fn(max(1 - 100 / steps, 0))
        self.average = AveragedModel(network, multi_avg_fn=mean, use_buffers=True)

    def learn(
        self,
        batches: Iterable[Sequence[Tensor]],
        loss_of: Callable[..., Tensor],
        progress: Callable[[float], None],
    ) -> Net:
        parts = Parts()
        for step, batch in enumerate(batches):
            parts.backward(self.optimiser, loss_of, *batch)
            nn.utils.clip_grad_norm_(self.network.parameters(), 10.0)
            self.optimiser.step()
            self.schedule.step()
            if step % 4 == 3 or step == self.steps - 1:
                self.average.update_parameters(self.network)
            progress((step + 1) / self.steps)
        return self.so_far()

    def so_far(self) -> Net:
        return copy.deepcopy(self.average.module).cpu().eval()  # type: ignore[return-value]


def drawn[Batch](batches: Dataset[Batch], steps: range) -> Iterator[Batch]:
    """While a GPU learns, the other cores draw."""
    helpers = (os.cpu_count() or 1) - 1 if DEVICE == "cuda" and steps else 0
    start = "fork" if helpers else None  # or each helper would be sent a copy of every photo
    yield from DataLoader(
        batches, None, sampler=steps, num_workers=helpers, multiprocessing_context=start
    )


def quickly() -> torch.autocast:
    return torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda")


def keep_freed_memory() -> None:
    """glibc hands each large tensor back to the system, and faulting it in again is slow."""
    if sys.platform == "linux":
        for option in (-1, -3):  # M_TRIM_THRESHOLD, M_MMAP_THRESHOLD
            ctypes.CDLL(None).mallopt(option, 2**30)


def _groups(network: nn.Module) -> Iterator[dict[str, Any]]:
    for part, rate in _RATES.items():
        its = [
            weight
            for name, weight in network.named_parameters()
            if weight.requires_grad and name.startswith("trunk.") == (part == "trunk")
        ]
        yield {"params": [w for w in its if w.ndim > 1], "lr": rate, "weight_decay": 0.05}
        yield {"params": [w for w in its if w.ndim <= 1], "lr": rate, "weight_decay": 0}
