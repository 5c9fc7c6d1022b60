"""The paper's EfficientNet on a crop, with a small decoder that also outlines the tool."""

from collections.abc import Sequence
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from ml import cards
from ml.datasets import BACKGROUND
from ml.detection import network
from ml.detection.yolo import Conv
from ml.teaching import adapter
from ml.teaching.adapter import Adapter, Place

PREFIX = "classifier."
PLACE = Place(PREFIX)
TRUNKS = {"b0": "tf_efficientnet_b0.ns_jft_in1k", "b7": "tf_efficientnet_b7.ns_jft_in1k"}
_STAGES, _WIDTHS = (6, 4, 2, 1, 0), (64, 48, 32, 24, 16)  # from coarse to fine


class Classifier(nn.Module):
    """Class 0 is the background."""

    def __init__(self, trunk: str, labels: int, pretrained: bool = False) -> None:
        super().__init__()
        self.trunk: Any = network.trunk_of(trunk, pretrained, num_classes=0)
        self.scaling = network.Scaling(self.trunk)
        self.head = nn.Conv2d(self.trunk.num_features, labels + 1, 1)
        ends = [self.trunk.blocks[stage][-1] for stage in _STAGES]
        given = [getattr(end, "conv_pwl", end.conv_pw).out_channels for end in ends]
        steps = zip((0, *_WIDTHS), given, _WIDTHS, strict=False)
        self.decoder = nn.ModuleList(
            nn.Sequential(Conv(before + side, width), Conv(width, width, 3))
            for before, side, width in steps
        )
        self.outline = nn.Conv2d(_WIDTHS[-1], 1, 1)
        self.adapter: Adapter | None = None

    def train(self, mode: bool = True) -> Classifier:
        super().train(mode)
        self.trunk.eval()
        return self

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """Crops as they are stored -> each class's map (7 x 7), and the outline's (112 x 112).

        A map's mean is its class's logit. So it is also that class's Grad-CAM on the last
        convolution, but for a constant, and needs no backward pass.
        """
        stages, cells = self._stages(crops)
        maps = self.head(cells)
        if self.adapter:  # it judges the whole crop, and each cell only says where
            whole = self.adapter(cells.mean((2, 3)), maps.mean((2, 3)))[..., None, None]
            where = self.adapter(cells.permute(0, 2, 3, 1), maps.permute(0, 2, 3, 1)).permute(
                0, 3, 1, 2
            )
            maps = whole + where - where.mean((2, 3), keepdim=True)
        x = self.decoder[0](stages[-1])
        for stage, step in zip(_STAGES[1:], self.decoder[1:], strict=True):
            x = step(torch.cat([network.doubled(x), stages[stage]], 1))
        return maps, self.outline(x)[:, 0]

    def described(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """Each crop's features for an adapter, and its logits."""
        cells = self._stages(crops)[1]
        return cells.mean((2, 3)), self.head(cells).mean((2, 3))

    def _stages(self, crops: Tensor) -> tuple[list[Tensor], Tensor]:
        x = self.trunk.bn1(self.trunk.conv_stem(self.scaling(crops.permute(0, 3, 1, 2).float())))
        stages = [x := stage(x) for stage in self.trunk.blocks]
        return stages, self.trunk.bn2(self.trunk.conv_head(x))


def load(model: cards.Model, labels: Sequence[str] | None = None) -> Classifier:
    """With other `labels`, the classes that it knew keep their weights."""
    known, labels = model.card.own_labels, list(labels or model.card.own_labels)
    fresh = Classifier(model.card.network["classifier"], len(labels))
    stored = safetensors.torch.load_file(model.folder / cards.WEIGHTS)
    rows = [BACKGROUND, *known], [BACKGROUND, *labels]
    network.fill(fresh, stored, PREFIX, lambda name: name.startswith("head."), *rows)
    fresh.adapter = adapter.load(model, PLACE)
    return fresh.eval()
