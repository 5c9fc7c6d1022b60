"""ST-GCN, with an answer for every frame, so that a whole recording takes one pass."""

from collections.abc import Sequence
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from ml import cards
from ml.pose.skeletons import BODY, PARENTS
from ml.steps.features import CHANNELS

PREFIX = "network."
_DILATIONS = (1, 2, 4, 8, 16, 8, 2)


class _Unit(nn.Module):
    """The paper's two subsets, a joint and its neighbours, then a convolution in time."""

    def __init__(self, before: int, after: int, taps: int, dropout: float) -> None:
        super().__init__()
        links = torch.zeros(BODY, BODY)
        links[range(BODY), PARENTS[:BODY]] = 1
        links = (links + links.T).fill_diagonal_(0)
        self.neighbours = nn.Parameter(links / links.sum(0))
        self.own, self.theirs = nn.Conv2d(before, after, 1), nn.Conv2d(before, after, 1, bias=False)
        self.time = nn.Sequential(
            nn.BatchNorm2d(after),
            nn.ReLU(),
            nn.Conv2d(after, after, (taps, 1), padding="same"),
            nn.BatchNorm2d(after),
            nn.Dropout(dropout) if taps > 3 else nn.Identity(),
        )
        self.rest = nn.Identity() if before == after else nn.Conv2d(before, after, 1)

    def forward(self, x: Tensor) -> Tensor:
        """(batch, channels, frames, joints)"""
        return (self.time(self.own(x) + self.theirs(x @ self.neighbours)) + self.rest(x)).relu()


class Network(nn.Module):
    def __init__(
        self, classes: int, graph: Sequence[int], taps: int, body: int, dropout: float
    ) -> None:
        super().__init__()
        widths = zip([CHANNELS, *graph], graph, strict=False)
        self.units = nn.Sequential(*(_Unit(a, b, taps, dropout) for a, b in widths))
        self.gather = nn.Conv1d((graph[-1] + CHANNELS) * BODY, body, 1) if body else None
        self.time = nn.ModuleList(
            nn.Sequential(
                nn.BatchNorm1d(body),
                nn.ReLU(),
                nn.Dropout(dropout),
                nn.Conv1d(body, body, 3, padding=step, dilation=step),
                nn.BatchNorm1d(body),
                nn.ReLU(),
                nn.Conv1d(body, body, 1),
            )
            for step in (_DILATIONS if body else ())
        )
        width = body or graph[-1]
        self.head = nn.Sequential(nn.BatchNorm1d(width), nn.ReLU(), nn.Conv1d(width, classes, 1))

    def forward(self, joints: Tensor) -> Tensor:
        """(batch, frames, joints, channels) -> logits, (batch, classes, frames)"""
        given = joints.permute(0, 3, 1, 2)
        x = self.units(given)
        x = (
            self.gather(torch.cat([x, given], 1).transpose(2, 3).flatten(1, 2))
            if self.gather
            else x.mean(3)
        )
        for unit in self.time:
            x = x + unit(x)
        return self.head(x)


def load(model: cards.Model) -> Network:
    network = Network(len(model.card.labels) + 1, **model.card.network)
    stored = safetensors.torch.load_file(model.folder / cards.WEIGHTS)
    network.load_state_dict({name: stored[PREFIX + name] for name in network.state_dict()})
    return network.eval()


def arrays(network: Network) -> dict[str, Any]:
    return cards.halved(network.state_dict(), PREFIX)
