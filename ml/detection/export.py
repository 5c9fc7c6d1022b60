"""A detector, for the runtime."""

import torch
from torch import Tensor, nn

from ml.cards import Model
from ml.detection import network
from ml.exporting import Export


class _Exported(nn.Module):
    """Pictures as they are stored, in; a box and the class scores of every anchor, out."""

    def __init__(self, inner: network.Network) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, pictures: Tensor) -> Tensor:
        logits, sides = self.inner.logits(pictures.permute(0, 3, 1, 2).float()), 4 * network.BINS
        # The head's `dfl`, whose softmax across the bins is ten times as slow as this.
        bins = logits[:, :sides].reshape(logits.shape[0], 4, network.BINS, -1).float()
        weights = (bins - bins.amax(2, keepdim=True)).exp()
        reach = torch.arange(network.BINS, device=bins.device)[:, None]
        cells = (weights * reach).sum(2) / weights.sum(2)
        return torch.cat([cells, logits[:, sides:].sigmoid()], 1)


def of(trained: network.Network) -> Export:
    pictures = torch.zeros(1, 64, 96, 3, dtype=torch.uint8)
    return Export(_Exported(trained), {"pictures": pictures}, {"pictures": [1, 2]})


def load(model: Model) -> Export:
    return of(network.load(model))
