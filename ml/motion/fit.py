"""The training loops: ours, and the paper's."""

import copy
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from ml.motion.lessons import Pool
from ml.motion.network import Network
from ml.training import DEVICE, Parts

_PAPER_BATCH, _EPOCHS, _FLAT_EPOCHS, _STOP_AFTER = 128, 200, 7, 30


def fit(network: Network, pool: Pool, steps: int, progress: Callable[[float], None]) -> Network:
    rng = np.random.default_rng(0)
    optimiser = torch.optim.AdamW(
        network.to(DEVICE).train().parameters(), weight_decay=0.05, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, steps + 10, pct_start=0.15)
    parts, loss_of = Parts(), partial(_loss, network, smoothing=0.03)
    for step in range(steps):
        parts.backward(optimiser, loss_of, *_tensors(*pool.varied(rng)))
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2)
        optimiser.step()
        schedule.step()
        progress((step + 1) / steps)
    return network.cpu().eval()


def as_paper(
    network: Network, pool: Pool, checked: Pool, progress: Callable[[float], None]
) -> Network:
    """On the windows as they are, until the loss on the `checked` people stops falling."""
    checked.scales = pool.scales
    (windows, classes), (others, theirs) = _tensors(*pool.plain()), _tensors(*checked.plain())
    optimiser = torch.optim.Adam(network.to(DEVICE).parameters(), 1e-3)
    schedule = torch.optim.lr_scheduler.ReduceLROnPlateau(
        optimiser, factor=0.75, patience=_FLAT_EPOCHS
    )
    best, least, best_epoch, parts = network, np.inf, 0, Parts()
    for epoch in range(_EPOCHS):
        network.train()
        for some in torch.randperm(len(windows)).split(_PAPER_BATCH):
            parts.backward(optimiser, partial(_loss, network), windows[some], classes[some])
            optimiser.step()
        network.eval()
        checks = others.split(_PAPER_BATCH)
        said = torch.cat([parts.forward(lambda x: [network(x)], some)[0] for some in checks])
        schedule.step(loss := cross_entropy(said, theirs).item())
        if loss < least:
            best, least, best_epoch = copy.deepcopy(network), loss, epoch
        if epoch - best_epoch >= _STOP_AFTER:
            break
        progress((epoch + 1) / _EPOCHS)
    return best.cpu().eval()


def _loss(network: Network, windows: Tensor, classes: Tensor, smoothing: float = 0) -> Tensor:
    return cross_entropy(network(windows), classes, label_smoothing=smoothing)


def _tensors(*arrays: np.ndarray) -> list[Tensor]:
    return [torch.from_numpy(each) for each in arrays]
