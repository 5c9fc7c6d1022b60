"""What every training loop shares: its device, and smaller batches when memory runs out."""

import sys
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from ml.batches import Halving

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


class Parts:
    """Takes each batch of one loop in as few parts as have been found to fit."""

    def __init__(self) -> None:
        self.halving = Halving(sys.maxsize, (torch.OutOfMemoryError, MemoryError))

    def backward(
        self, optimiser: torch.optim.Optimizer, loss_of: Callable[..., Tensor], *batch: Tensor
    ) -> None:
        """Sets the gradients. `loss_of` gives the mean over some rows of the `batch`'s tensors.

        The parts' gradients add up, so the steps and the rate of learning stay as they are.
        """
        count = len(batch[0])

        def add_up(parts: list[slice]) -> None:
            optimiser.zero_grad()
            for part in parts:
                (loss_of(*_rows(batch, part)) * ((part.stop - part.start) / count)).backward()

        self.halving.run(count, add_up)

    @torch.no_grad()
    def forward(self, answers: Callable[..., Sequence[Tensor]], *batch: Tensor) -> list[Tensor]:
        """Each of the `answers` for the whole batch, on the CPU."""

        def joined(parts: list[slice]) -> list[Tensor]:
            said = [[x.cpu() for x in answers(*_rows(batch, part))] for part in parts]
            return [torch.cat(its) if its[1:] else its[0] for its in zip(*said, strict=True)]

        return self.halving.run(len(batch[0]), joined)


def _rows(batch: Sequence[Tensor], part: slice) -> list[Tensor]:
    return [each[part].to(DEVICE) for each in batch]
