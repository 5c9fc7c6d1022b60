"""What a model keeps in place of its training data: its own inner features for a sample of it.

They are numbers from deep in the network, and hold no sound, picture or reading.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ml import cards
from ml.errors import BadInputError
from ml.teaching import adapter
from ml.teaching.adapter import Place

PREFIX = "memory."


@dataclass(frozen=True)
class Rows:
    """Frames, windows, crops or anchors, as a network sees them before any adapter."""

    features: Tensor  # (n, features)
    logits: Tensor  # (n, outputs)
    truth: Tensor  # (n, outputs with the added classes): chances, or NaN where nobody looked

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, which: Any) -> Rows:
        return Rows(self.features[which], self.logits[which], self.truth[which])

    def some(self, count: int) -> Rows:
        return self[torch.randperm(len(self))[:count]]


def joined(several: Iterable[Rows]) -> Rows:
    parts = zip(*((each.features, each.logits, each.truth) for each in several), strict=True)
    return Rows(*(torch.cat([x.half().cpu() for x in part]) for part in parts))


def arrays(rows: Rows, place: Place) -> dict[str, Any]:
    """Features take a byte each."""
    low, high = rows.features.float().aminmax(dim=0)
    step = (high - low).clamp(1e-6) / 255
    levels = ((rows.features - low) / step).round().to(torch.uint8)
    stored = {"levels": levels, "low": low, "step": step, "logits": rows.logits.half()}
    return {place.prefix + PREFIX + name: x.contiguous().numpy() for name, x in stored.items()}


def load(model: cards.Model, place: Place, outputs: int) -> Rows:
    stored = adapter.stored(model, place.prefix + PREFIX)
    if "levels" not in stored:
        raise BadInputError(
            f"{model.card.version} keeps no memory of what it learnt, so teaching would make it "
            "forget. Train it again, or go on from it with --thorough."
        )
    features = stored["levels"] * stored["step"] + stored["low"]
    return Rows(features, stored["logits"], torch.full((len(features), outputs), torch.nan))
