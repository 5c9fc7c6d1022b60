"""Ultralytics' YOLO neck and head, on an ImageNet trunk from timm."""

import logging
import re
from collections.abc import Callable, Sequence
from typing import Any

import safetensors.torch
import timm
import torch
from torch import Tensor, nn

from ml import cards
from ml.detection.yolo import C2PSA, SPPF, C3k2, Conv, Detect
from ml.errors import BadInputError
from ml.teaching import adapter
from ml.teaching.adapter import Adapter, Place

PREFIX = "detector."  # in a weights file, which may hold more than the detector
PLACE = Place(PREFIX)
BINS = 12  # a side of a box lies under this many cells from its anchor
_MOST_COARSE = 320  # of the trunk's last channels, for an adapter
_WIDTHS = (48, 96, 128)
_STRIDES = (8.0, 16.0, 32.0)
_FROZEN_STAGES = 2  # edges and textures need no teaching, and cost the most to train


class Scaling(nn.Module):
    """From RGB of 0 to 255 to what a trunk was trained on."""

    def __init__(self, trunk: Any) -> None:
        super().__init__()
        self.mean, self.spread = (
            nn.Buffer(
                255 * torch.tensor(trunk.pretrained_cfg[name]).view(3, 1, 1), persistent=False
            )
            for name in ("mean", "std")
        )

    def forward(self, pictures: Tensor) -> Tensor:
        return (pictures - self.mean) / self.spread


class Network(nn.Module):
    """Takes RGB from 0 to 255, with sides that are multiples of 32."""

    def __init__(self, trunk: str, classes: int, pretrained: bool = False) -> None:
        super().__init__()
        body = trunk_of(trunk, pretrained, features_only=True, out_indices=(2, 3, 4))
        body.requires_grad_(False).blocks[_FROZEN_STAGES:].requires_grad_(True)
        self.trunk, self.scaling = body, Scaling(body)
        fine, middle, coarse = _WIDTHS
        self.sides = nn.ModuleList(map(Conv, body.feature_info.channels(), _WIDTHS, strict=True))
        self.context = nn.Sequential(SPPF(coarse, coarse), C2PSA(coarse, coarse))
        self.down = nn.ModuleList([C3k2(coarse + middle, middle), C3k2(middle + fine, fine)])
        self.shrink = nn.ModuleList([Conv(fine, fine, 3, 2), Conv(middle, middle, 3, 2)])
        self.up = nn.ModuleList([C3k2(fine + middle, middle), C3k2(middle + coarse, coarse)])
        self.head = Detect(classes, reg_max=BINS, ch=_WIDTHS)
        self.head.stride = torch.tensor(_STRIDES)
        self.head.bias_init()
        self.adapter: Adapter | None = None

    def train(self, mode: bool = True) -> Network:
        super().train(mode)
        self.trunk.eval()  # batches are too small to improve on ImageNet's statistics
        return self

    def _levels(self, found: list[Tensor]) -> list[Tensor]:
        fine, middle, coarse = (side(x) for side, x in zip(self.sides, found, strict=True))
        coarse = self.context(coarse)
        middle = self.down[0](torch.cat([doubled(coarse), middle], 1))
        fine = self.down[1](torch.cat([doubled(middle), fine], 1))
        middle = self.up[0](torch.cat([self.shrink[0](fine), middle], 1))
        coarse = self.up[1](torch.cat([self.shrink[1](middle), coarse], 1))
        return [fine, middle, coarse]

    def forward(self, pictures: Tensor) -> Any:
        """As Ultralytics' loss takes it."""
        return self.head(self._levels(self.trunk(self.scaling(pictures))))

    def logits(self, pictures: Tensor) -> Tensor:
        """Of each anchor's box, then its classes: (batch, outputs, anchors)"""
        if self.adapter:
            return self.adapter(*self.described(pictures)).transpose(1, 2)
        levels = self._levels(self.trunk(self.scaling(pictures)))
        raw = self.head.forward_head(levels, **self.head.one2many)
        return torch.cat([raw["boxes"], raw["scores"]], 1)

    def described(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """Each anchor's features for an adapter, and its logits: (batch, anchors, ...)"""
        _, middle, coarse = found = self.trunk(self.scaling(pictures))
        both = torch.cat([middle, doubled(coarse[:, :_MOST_COARSE])], 1)
        around = doubled(both), both, nn.functional.avg_pool2d(both, 2)
        branches: Any = zip(self.head.cv2, self.head.cv3, strict=True)
        inner, logits = [], []
        for level, (x, (box, name)) in enumerate(zip(self._levels(found), branches, strict=True)):
            placed, named = box[:-1](x), name[:-1](x)
            which = [torch.full_like(x[:, :1], float(level == each)) for each in (0, 2)]
            inner.append(torch.cat([placed, named, around[level], *which], 1).flatten(2))
            logits.append(torch.cat([box[-1](placed), name[-1](named)], 1).flatten(2))
        return torch.cat(inner, 2).transpose(1, 2), torch.cat(logits, 2).transpose(1, 2)


def doubled(x: Tensor) -> Tensor:
    return nn.functional.interpolate(x, scale_factor=2.0)


def trunk_of(name: str, pretrained: bool, **options: Any) -> Any:
    """Pretrained weights come from the Hugging Face hub, or from its cache."""
    logging.getLogger("timm").setLevel(logging.ERROR)  # it warns that the classifier is dropped
    try:
        return timm.create_model(name, pretrained=pretrained, **options)
    except (OSError, RuntimeError) as error:
        raise BadInputError(f"Cannot download timm/{name} from the hub: {error}") from error


def load(model: cards.Model, labels: Sequence[str] | None = None) -> Network:
    """With other `labels`, the classes that it knew keep their weights."""
    known, labels = model.card.own_labels, list(labels or model.card.own_labels)
    network = Network(model.card.network["trunk"], len(labels))
    stored = safetensors.torch.load_file(model.folder / cards.WEIGHTS)
    fill(network, stored, PREFIX, re.compile(r"head\.cv3\.\d\.2\.").match, known, labels)
    network.adapter = adapter.load(model, PLACE)
    return network.eval()


def fill(
    network: nn.Module,
    stored: dict[str, Tensor],
    prefix: str,
    has_class_rows: Callable[[str], object],
    known: list[str],
    labels: list[str],
) -> None:
    for name, fresh in network.state_dict().items():
        if not has_class_rows(name):
            fresh.copy_(stored[prefix + name])
            continue
        for label in set(labels) & set(known):
            fresh[labels.index(label)] = stored[prefix + name][known.index(label)]


def arrays(network: Network) -> dict[str, Any]:
    return cards.halved(network.state_dict(), PREFIX)
