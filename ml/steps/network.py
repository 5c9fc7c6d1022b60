"""ST-GCN, with an answer for every frame, so that a whole recording takes one pass."""

from collections.abc import Sequence
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from ml import cards
from ml.errors import BadInputError
from ml.pose.skeletons import BODY, PARENTS
from ml.steps import procedures, shapes
from ml.steps.features import CHANNELS

PREFIX = "network."
# Dilations in time. The middle ones work on every fourth frame, and so see far at little cost.
_EARLY, _MIDDLE, _LATE, _COARSE = (1, 2, 4), (1, 2, 4, 8), (2, 1), 4


class _Dropout(nn.Module):
    """With its own luck, so that members trained side by side come out the same each time."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self.share = share
        self.luck = torch.Generator().manual_seed(int(torch.randint(2**31, ())))

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        is_kept = torch.rand(x.shape, generator=self.luck).to(x.device) > self.share
        return x * (is_kept / (1 - self.share))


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
            nn.Dropout(dropout),
        )
        self.rest = nn.Identity() if before == after else nn.Conv2d(before, after, 1)

    def forward(self, x: Tensor) -> Tensor:
        """(batch, channels, frames, joints)"""
        return (self.time(self.own(x) + self.theirs(x @ self.neighbours)) + self.rest(x)).relu()


class _InTime(nn.Module):
    """Over the whole body."""

    def __init__(self, width: int, dilation: int, dropout: float) -> None:
        super().__init__()
        self.change = nn.Sequential(
            nn.BatchNorm1d(width),
            nn.ReLU(),
            _Dropout(dropout),
            nn.Conv1d(width, width, 3, padding=dilation, dilation=dilation),
            nn.BatchNorm1d(width),
            nn.ReLU(),
            nn.Conv1d(width, width, 1),
        )

    def forward(self, x: Tensor) -> Tensor:
        """(batch, channels, frames)"""
        return x + self.change(x)


class _Body(nn.Module):
    """In place of the paper's mean over the joints, which needs its ten units before it."""

    def __init__(self, before: int, width: int, dropout: float) -> None:
        super().__init__()
        self.gather = nn.Conv1d(before * BODY, width, 1)
        self.early, self.middle, self.late = (
            nn.Sequential(*(_InTime(width, dilation, dropout) for dilation in its))
            for its in (_EARLY, _MIDDLE, _LATE)
        )

    def forward(self, joints: Tensor) -> Tensor:
        """(batch, channels, frames, joints) -> (batch, width, frames)"""
        x = self.early(self.gather(joints.transpose(2, 3).flatten(1, 2)))
        coarse = nn.functional.avg_pool1d(nn.functional.pad(x, (0, _COARSE - 1)), _COARSE)
        wider = nn.functional.interpolate(self.middle(coarse) - coarse, scale_factor=_COARSE)
        return self.late(x + wider[..., : x.shape[2]])


class _Member(nn.Module):
    def __init__(
        self, classes: int, graph: Sequence[int], taps: int, body: int, dropout: float
    ) -> None:
        super().__init__()
        widths = zip([CHANNELS, *graph], graph, strict=False)
        self.units = nn.Sequential(*(_Unit(a, b, taps, 0 if body else dropout) for a, b in widths))
        self.body = _Body(graph[-1] + CHANNELS, body, dropout) if body else None
        width = body or graph[-1]
        self.head = nn.Sequential(nn.BatchNorm1d(width), nn.ReLU(), nn.Conv1d(width, classes, 1))

    def forward(self, joints: Tensor) -> Tensor:
        given = joints.permute(0, 3, 1, 2)
        x = self.units(given)
        return self.head(self.body(torch.cat([x, given], 1)) if self.body else x.mean(3))


class Network(nn.Module):
    """The mean of its members, which err in different places."""

    def __init__(self, classes: int, members: int, **shape: Any) -> None:
        super().__init__()
        self.members = nn.ModuleList(_Member(classes, **shape) for _ in range(members))

    def forward(self, joints: Tensor) -> Tensor:
        """(batch, frames, joints, channels) -> logits, (batch, classes, frames)"""
        return torch.stack([member(joints) for member in self.members]).mean(0)


def load(model: cards.Model) -> list[Network]:
    """One for each procedure."""
    if model.card.network not in (shapes.SMALL, shapes.PAPER):
        raise BadInputError("Its card describes a network that SitePortal does not have.")
    stored, networks = safetensors.torch.load_file(model.folder / cards.WEIGHTS), []
    for number, procedure in enumerate(procedures.on(model.card)):
        network = Network(len(procedure.labels) + 1, **model.card.network)
        prefix = procedures.prefix(number) + PREFIX
        network.load_state_dict({name: stored[prefix + name] for name in network.state_dict()})
        networks.append(network.eval())
    return networks


def arrays(network: Network) -> dict[str, Any]:
    return cards.halved(network.state_dict(), PREFIX)
