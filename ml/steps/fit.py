"""The training loop. Each member of the network learns by itself, in a thread of its own."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn

from ml.steps.lessons import Lesson, stretches
from ml.steps.network import Network
from ml.training import DEVICE, Parts

_BATCH = 4
_RATE = 1e-2
_SETTLES_AFTER = 0.8  # of the steps


def fit(
    network: Network, lessons: Sequence[Lesson], steps: int, progress: Callable[[float], None]
) -> Network:
    network.to(DEVICE).train()
    loops = [_learning(each, lessons, steps, seed) for seed, each in enumerate(network.members)]
    threads = torch.get_num_threads()
    torch.set_num_threads(max(threads // len(loops), 1))
    try:
        with ThreadPoolExecutor(min(threads, len(loops))) as pool:
            for step in range(steps):
                list(pool.map(next, loops))
                progress((step + 1) / steps)
    finally:
        torch.set_num_threads(threads)
    return network.cpu().eval()


def _learning(
    member: nn.Module, lessons: Sequence[Lesson], steps: int, seed: int
) -> Iterator[None]:
    shown, parts = stretches(np.random.default_rng(seed), lessons), Parts()
    optimiser = torch.optim.AdamW(
        member.parameters(), betas=(0.9, 0.99), weight_decay=0.1, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _RATE, steps + 10, pct_start=0.15, cycle_momentum=False
    )
    counts = np.bincount(np.concatenate([each.classes[each.classes >= 0] for each in lessons]))
    weights = torch.tensor(counts.clip(1) ** -0.4, dtype=torch.float32, device=DEVICE)

    def loss_of(joints: Tensor, truth: Tensor) -> Tensor:
        return nn.functional.cross_entropy(member(joints), truth, weights, label_smoothing=0.02)

    for step in range(steps):
        if step == round(_SETTLES_AFTER * steps):
            _settle(member)
        batch = zip(*islice(shown, _BATCH), strict=True)
        parts.backward(optimiser, loss_of, *(torch.from_numpy(np.stack(each)) for each in batch))
        optimiser.step()
        schedule.step()
        yield


def _settle(member: nn.Module) -> None:
    """Where steps last minutes, a batch holds few of them, and its statistics give them away."""
    for layer in member.modules():
        if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
            layer.eval()
