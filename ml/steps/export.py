"""A model of work steps, for the runtime."""

import torch

from ml.cards import Model
from ml.exporting import Export
from ml.pose.skeletons import BODY
from ml.steps import network
from ml.steps.features import CHANNELS


class _SideBySide(torch.nn.ModuleList):
    def forward(self, joints: torch.Tensor) -> torch.Tensor:
        return torch.cat([each(joints) for each in self], 1)


def of(*networks: network.Network) -> Export:
    """Its output holds each network's classes in turn."""
    joints = torch.zeros(1, 20, BODY, CHANNELS)
    return Export(_SideBySide(networks), {"joints": joints}, {"joints": [1]})


def load(model: Model) -> Export:
    return of(*network.load(model))
