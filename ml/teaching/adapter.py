"""What teaching adds to a network, which itself stays as it is."""

from dataclasses import dataclass
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from ml import cards

PREFIX = "adapter."
_HIDDEN = 128
_UNLIKELY = -5.0  # the logit from which a new class starts


@dataclass(frozen=True)
class Place:
    """Where a network's adapter is stored, and how many outputs follow its classes."""

    prefix: str = ""
    tail: int = 0


class Adapter(nn.Module):
    """From a network's inner features, a correction to its logits, and logits for added classes."""

    centre: Tensor
    spread: Tensor

    def __init__(self, features: int, outputs: int, added: int, tail: int) -> None:
        super().__init__()
        self.added, self.at = added, outputs - tail
        self.centre, self.spread = nn.Buffer(torch.zeros(features)), nn.Buffer(torch.ones(features))
        self.hidden = nn.Linear(features, _HIDDEN)
        self.direct = nn.Linear(features, outputs + added)
        self.out = nn.Linear(_HIDDEN, outputs + added, bias=False)
        for parameter in (*self.direct.parameters(), self.out.weight):
            nn.init.zeros_(parameter)

    def forward(self, features: Tensor, logits: Tensor) -> Tensor:
        """(..., features) and (..., outputs) -> (..., outputs + added)"""
        x = nn.functional.dropout((features - self.centre) / self.spread, 0.2, self.training)
        fresh = [torch.full_like(logits[..., :1], _UNLIKELY)] * self.added
        wide = torch.cat([logits[..., : self.at], *fresh, logits[..., self.at :]], -1)
        return wide + self.direct(x) + self.out(self.hidden(x).relu())

    def widened(self, more: int) -> Adapter:
        """A copy with so many more classes, after those that it has."""
        outputs, end = self.out.out_features - self.added, self.at + self.added
        wider = Adapter(len(self.centre), outputs, self.added + more, outputs - self.at)
        rows = [row + more * (row >= end) for row in range(self.out.out_features)]
        for (name, new), old in zip(
            wider.state_dict().items(), self.state_dict().values(), strict=True
        ):
            new[rows if name.startswith(("direct", "out")) else ...] = old
        return wider


def stored(model: cards.Model, prefix: str) -> dict[str, Tensor]:
    every = safetensors.torch.load_file(model.folder / cards.WEIGHTS)
    return {name.removeprefix(prefix): x for name, x in every.items() if name.startswith(prefix)}


def load(model: cards.Model, place: Place) -> Adapter | None:
    """None for a model that has never been taught."""
    if not model.card.adapts:
        return None
    state = stored(model, place.prefix + PREFIX)
    outputs, features = state["direct.weight"].shape
    added = len(model.card.labels) - model.card.adapts
    adapter = Adapter(features, outputs - added, added, place.tail)
    adapter.load_state_dict(state)
    return adapter.eval()


def arrays(adapter: Adapter, place: Place) -> dict[str, Any]:
    return cards.halved(adapter.state_dict(), place.prefix + PREFIX)
