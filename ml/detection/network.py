"""Ultralytics' YOLO neck and head, on an ImageNet trunk from timm."""

import logging
from collections.abc import Sequence
from typing import Any

import safetensors.torch
import timm
import torch
from torch import Tensor, nn

from ml import cards
from ml.detection.yolo import C2PSA, SPPF, C3k2, Conv, Detect
from ml.errors import BadInputError

PREFIX = "detector."  # in a weights file, which may hold more than the detector
_WIDTHS = (48, 96, 128)
_STRIDES = (8.0, 16.0, 32.0)
_FROZEN_STAGES = 2  # edges and textures need no teaching, and cost the most to train


class Network(nn.Module):
    """Takes RGB from 0 to 255, with sides that are multiples of 32."""

    def __init__(self, trunk: str, classes: int, pretrained: bool = False) -> None:
        super().__init__()
        body: Any = timm.create_model(
            trunk, pretrained=pretrained, features_only=True, out_indices=(2, 3, 4)
        )
        body.requires_grad_(False).blocks[_FROZEN_STAGES:].requires_grad_(True)
        self.trunk = body
        self.mean, self.spread = (
            nn.Buffer(255 * torch.tensor(body.pretrained_cfg[name]).view(3, 1, 1), persistent=False)
            for name in ("mean", "std")
        )
        fine, middle, coarse = _WIDTHS
        self.sides = nn.ModuleList(map(Conv, body.feature_info.channels(), _WIDTHS))
        self.context = nn.Sequential(SPPF(coarse, coarse), C2PSA(coarse, coarse))
        self.down = nn.ModuleList([C3k2(coarse + middle, middle), C3k2(middle + fine, fine)])
        self.shrink = nn.ModuleList([Conv(fine, fine, 3, 2), Conv(middle, middle, 3, 2)])
        self.up = nn.ModuleList([C3k2(fine + middle, middle), C3k2(middle + coarse, coarse)])
        self.head = Detect(classes, reg_max=12, ch=_WIDTHS)
        self.head.stride = torch.tensor(_STRIDES)
        self.head.bias_init()

    def train(self, mode: bool = True) -> "Network":
        super().train(mode)
        self.trunk.eval()  # batches are too small to improve on ImageNet's statistics
        return self

    def levels(self, pictures: Tensor) -> list[Tensor]:
        found = self.trunk((pictures - self.mean) / self.spread)
        fine, middle, coarse = (side(x) for side, x in zip(self.sides, found, strict=True))
        coarse = self.context(coarse)
        middle = self.down[0](torch.cat([_doubled(coarse), middle], 1))
        fine = self.down[1](torch.cat([_doubled(middle), fine], 1))
        middle = self.up[0](torch.cat([self.shrink[0](fine), middle], 1))
        coarse = self.up[1](torch.cat([self.shrink[1](middle), coarse], 1))
        return [fine, middle, coarse]

    def forward(self, pictures: Tensor) -> Any:
        return self.head(self.levels(pictures))


def _doubled(x: Tensor) -> Tensor:
    return nn.functional.interpolate(x, scale_factor=2.0)


def pretrained(trunk: str, classes: int) -> Network:
    """The trunk's weights come from the Hugging Face hub, or from its cache."""
    torch.manual_seed(0)
    logging.getLogger("timm").setLevel(logging.ERROR)  # it warns that the classifier is dropped
    try:
        return Network(trunk, classes, pretrained=True)
    except (OSError, RuntimeError) as error:
        raise BadInputError(f"Cannot download timm/{trunk} from the hub: {error}") from error


def load(model: cards.Model, labels: Sequence[str] | None = None) -> Network:
    """With other `labels`, the classes that it knew keep their weights."""
    known, labels = model.card.labels, list(labels or model.card.labels)
    network = Network(model.card.network["trunk"], len(labels))
    stored = safetensors.torch.load_file(model.folder / cards.WEIGHTS)
    state = network.state_dict()
    for name, fresh in state.items():
        if name.startswith("head.cv3.") and name.split(".")[3] == "2":  # a row for each class
            for row, label in enumerate(labels):
                fresh[row] = (
                    stored[PREFIX + name][known.index(label)] if label in known else fresh[row]
                )
        else:
            fresh.copy_(stored[PREFIX + name])
    return network.eval()


def arrays(network: Network) -> dict[str, Any]:
    return cards.halved(network.state_dict(), PREFIX)
