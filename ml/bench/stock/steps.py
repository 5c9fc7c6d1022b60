"""The paper's ten units of ST-GCN, in eager torch, on a window moved one frame at a time."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ml.pose.skeletons import BODY
from ml.steps import network, shapes
from ml.steps.features import CHANNELS

_WINDOW, _AT_ONCE = 128, 4
_HALVES_BEFORE = (4, 7)  # ST-GCN strides in time where it widens


def load(_: Path) -> Callable[[Path], None]:
    member: Any = network.Network(5, **shapes.PAPER).eval().members[0]  # type: ignore[arg-type]

    @torch.inference_mode()
    def classify(path: Path) -> None:
        joints = np.loadtxt(path, np.float32, delimiter=",", skiprows=1)[:, 1:].reshape(-1, BODY, 2)
        given = torch.nn.functional.pad(torch.from_numpy(joints), (0, CHANNELS - 2))
        for x in given.unfold(0, _WINDOW, 1).permute(0, 2, 3, 1).split(_AT_ONCE):
            for number, unit in enumerate(member.units):
                x = unit(x[:, :, ::2] if number in _HALVES_BEFORE else x)
            member.head(x.mean((2, 3))[..., None])

    return classify
