"""Grad-CAM on EfficientNet-B7's last convolution, with its backward pass."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import torch

from ml.detection import network
from ml.tools import classifier, crops

_HOT = 0.7


def load(_: Path) -> Callable[[Any], None]:
    """Only the head's gradient is taken, which is the least that Grad-CAM needs."""
    trunk = network.trunk_of(classifier.TRUNKS["b7"], False, num_classes=12).eval()

    def place(given: Any) -> None:
        view, box, _ = given
        crop = torch.from_numpy(crops.cut(view.pixels, box)).permute(2, 0, 1)[None] / 255
        cells = trunk.forward_features(crop)
        (slopes,) = torch.autograd.grad(trunk.forward_head(cells).max(), cells)
        heat = (slopes.mean((2, 3), keepdim=True) * cells).sum(1)[0].relu().detach().numpy()
        heat = cv2.resize(heat, (crops.SIDE_PX,) * 2)
        view.depth.at(crops.places(box, crops.SIDE_PX)[heat >= _HOT * heat.max()] / view.size).mean(
            0
        )

    return place
