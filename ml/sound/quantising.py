"""Puts a sound network's large convolutions in 8-bit integers, which a CPU does twice as fast."""

import copy
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ml.simulate import sounds
from ml.sound import features
from ml.sound.network import Crnn

_LARGE = (2, 3, 5)  # of its layers. The last one's input has too wide a range
_MOST_WEIGHT = 63  # with a bit to spare: AVX2 adds each pair of products in 16 bits
_KEPT = 0.75  # of the largest input: finer steps gain more than is lost by clipping so few
_LEVELS_DB = (-70, -45, -25, -8)


class _Convolution(nn.Module):
    def __init__(self, weight: Tensor, usual: Tensor) -> None:
        """`usual` is input that it may get. Its faint channels are stretched, but only half way,
        since their weights shrink to match."""
        super().__init__()
        ends = torch.stack([usual.amin((0, 2, 3)), usual.amax((0, 2, 3))])[..., None, None]
        reach, weighs = ends.abs().amax((0, 2, 3)), weight.abs().amax((0, 2, 3))
        shrink = (reach / weighs).sqrt().clamp(min=1e-6)[:, None, None]
        least, most = (float(each) for each in (ends / shrink).aminmax())
        least, most = min(least, 0), max(most * _KEPT, 1e-6)
        self.step = (most - least) / 255
        self.zero = round(-least / self.step)
        self.stretch, self.weight = nn.Buffer(1 / shrink), nn.Buffer(weight * shrink)
        self.steps = nn.Buffer(self.weight.abs().amax((1, 2, 3)) / _MOST_WEIGHT)
        self.zeros = nn.Buffer(torch.zeros(len(weight), dtype=torch.int32))
        lost = self.weight - self._rounded()
        self.bias = nn.Buffer((lost * usual.mean((0, 2, 3))[:, None, None] / shrink).sum((1, 2, 3)))

    def _rounded(self) -> Tensor:
        return torch.fake_quantize_per_channel_affine(
            self.weight, self.steps, self.zeros, 0, -128, 127
        )

    def forward(self, x: Tensor) -> Tensor:
        x = torch.fake_quantize_per_tensor_affine(x * self.stretch, self.step, self.zero, 0, 255)
        return nn.functional.conv2d(x, self._rounded(), self.bias, padding=1)


@torch.no_grad()
def quantised(trained: Crnn) -> Crnn:
    """Its ranges come from simulated sounds, since a model's data does not travel with it."""
    network = copy.deepcopy(trained)
    rng, layers = np.random.default_rng(0), list[Any](network.eval().features)
    heard = (
        sounds.unit(sounds.make(voice, 1.92, rng)) * 10 ** (level_db / 20)
        for voice in sounds.VOICES
        for level_db in _LEVELS_DB
    )
    spectra = (torch.from_numpy(features.power_spectra(each))[None] for each in heard)
    # One at a time, since the first layer's output for them all takes 150 MB.
    first = nn.Sequential(*layers[: _LARGE[0]])
    x = torch.cat([first(network.levels(each @ network.mel)) for each in spectra])
    for at, layer in enumerate(layers[_LARGE[0] :], _LARGE[0]):
        given, x = x, torch.cat([layer(one) for one in x.split(1)])
        if at in _LARGE:
            layer[1] = _Convolution(layer[1].weight, layer[0](given))
    return network
