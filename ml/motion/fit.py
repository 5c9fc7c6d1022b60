"""The training loops: ours, and the paper's."""

import copy
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from ml.motion.lessons import Pool
from ml.motion.network import Network

_DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
_PAPER_BATCH, _EPOCHS, _FLAT_EPOCHS, _STOP_AFTER = 128, 200, 7, 30


def fit(network: Network, pool: Pool, steps: int, progress: Callable[[float], None]) -> Network:
    rng = np.random.default_rng(0)
    optimiser = torch.optim.AdamW(
        network.to(_DEVICE).train().parameters(), weight_decay=0.05, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, steps + 10, pct_start=0.15)
    for step in range(steps):
        windows, classes = _tensors(*pool.varied(rng))
        optimiser.zero_grad()
        cross_entropy(network(windows), classes, label_smoothing=0.03).backward()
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
    optimiser = torch.optim.Adam(network.to(_DEVICE).parameters(), 1e-3)
    schedule = torch.optim.lr_scheduler.ReduceLROnPlateau(
        optimiser, factor=0.75, patience=_FLAT_EPOCHS
    )
    best, least, best_epoch = network, np.inf, 0
    for epoch in range(_EPOCHS):
        network.train()
        for some in torch.randperm(len(windows)).split(_PAPER_BATCH):
            optimiser.zero_grad()
            cross_entropy(network(windows[some]), classes[some]).backward()
            optimiser.step()
        with torch.no_grad():
            said = torch.cat([network.eval()(some) for some in others.split(_PAPER_BATCH)])
        schedule.step(loss := cross_entropy(said, theirs).item())
        if loss < least:
            best, least, best_epoch = copy.deepcopy(network), loss, epoch
        if epoch - best_epoch >= _STOP_AFTER:
            break
        progress((epoch + 1) / _EPOCHS)
    return best.cpu().eval()


def _tensors(*arrays: np.ndarray) -> list[Tensor]:
    return [torch.from_numpy(each).to(_DEVICE) for each in arrays]
