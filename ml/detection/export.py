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
        return torch.cat([self.inner.head.dfl(logits[:, :sides]), logits[:, sides:].sigmoid()], 1)


def of(trained: network.Network) -> Export:
    pictures = torch.zeros(1, 64, 96, 3, dtype=torch.uint8)
    return Export(_Exported(trained), {"pictures": pictures}, {"pictures": [1, 2]})


def load(model: Model) -> Export:
    return of(network.load(model))
