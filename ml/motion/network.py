"""WorkerNeXt, and the paper's two baselines. The paper gives no widths or depth."""

import copy
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from ml import cards
from ml.motion import features
from ml.motion.signals import Spec
from ml.teaching import adapter
from ml.teaching.adapter import Adapter, Place

PREFIX, PLACE = "network.", Place(tail=1)
_WIDTH, _BLOCKS = 48, 3


def _convolution(before: int, after: int, taps: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv1d(before, after, taps, padding=taps // 2, bias=False),
        nn.BatchNorm1d(after),
        nn.ELU(),
    )


class _MultiKernel(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        narrow = width * 3 // 8
        self.branches = nn.ModuleList(
            nn.Sequential(_convolution(width, narrow, 1), _convolution(narrow, narrow, taps))
            for taps in (3, 5, 7)
        )
        self.join = nn.Sequential(nn.Conv1d(3 * narrow, width, 1), nn.BatchNorm1d(width))
        self.last: nn.Module = nn.ELU()

    def forward(self, x: Tensor) -> Tensor:
        return self.last(x + self.join(torch.cat([each(x) for each in self.branches], 1)))


class _Lstm(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.cells = nn.LSTM(channels, _WIDTH, batch_first=True)

    def forward(self, x: Tensor) -> Tensor:
        return self.cells(x.transpose(1, 2))[0].transpose(1, 2)


def _body(kind: str, channels: int) -> nn.Module:
    if kind == "lstm":
        return _Lstm(channels)
    layers: list[nn.Module] = [_convolution(channels, _WIDTH, 5)]
    for _ in range(_BLOCKS):
        block = _convolution(_WIDTH, _WIDTH, 5) if kind == "cnn" else _MultiKernel(_WIDTH)
        layers += [nn.MaxPool1d(2), block]
    return nn.Sequential(*layers)


class Network(nn.Module):
    """The last class is `other`."""

    def __init__(self, kind: str, spec: Spec, labels: int) -> None:
        super().__init__()
        self.body = _body(kind, features.channels(spec))
        self.head = nn.Sequential(nn.Dropout(0.2), nn.Linear(_WIDTH, labels + 1))
        self.adapter: Adapter | None = None

    def forward(self, windows: Tensor) -> Tensor:
        """(..., samples, channels) -> logits, (..., classes), with one axis for the dots"""
        if self.adapter:
            return self.adapter(*self.described(windows))
        return self.head(self.body(windows.flatten(0, -3).transpose(1, 2)).mean(2))

    def described(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        """For an adapter: the mean and spread of the input and of every block, and the logits."""
        stages = [x := windows.flatten(0, -3).transpose(1, 2)]
        layers = self.body if isinstance(self.body, nn.Sequential) else [self.body]
        stages += [x := layer(x) for layer in layers][::2]
        pooled = [part for each in stages for part in (each.mean(2), (each.var(2) + 1e-4).log())]
        return torch.cat(pooled, 1), self.head(x.mean(2))


def pooled_first(trained: Network) -> Network:
    """The same answers for less work: an ELU keeps order, so it may follow the pool."""
    if trained.adapter or not isinstance(trained.body, nn.Sequential):
        return trained
    network = copy.deepcopy(trained)
    body: Any = network.body
    for at in range(1, len(body), 2):
        *_, (name, elu) = body[at - 1].named_children()
        setattr(body[at - 1], name, nn.Identity())
        body[at] = nn.Sequential(body[at], elu)
    return network


def load(model: cards.Model) -> Network:
    card = model.card
    network = Network(card.network["kind"], Spec(**card.input), len(card.own_labels))
    stored = safetensors.torch.load_file(model.folder / cards.WEIGHTS)
    network.load_state_dict({name: stored[PREFIX + name] for name in network.state_dict()})
    network.adapter = adapter.load(model, PLACE)
    return network.eval()


def arrays(network: Network) -> dict[str, Any]:
    return cards.halved(network.state_dict(), PREFIX)
