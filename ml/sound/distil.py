"""Makes a sound model three times quicker, by giving it slim convolutions that copy its own.

The whole ones stay in its file, for any later training. What the slim ones must copy is what an
adapter reads, so that whatever the model has been taught still holds.
"""

import copy
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from ml import cards, runtime, splits
from ml.datasets import Example
from ml.sound import analyse, augment, clips, export, fit, trials, weights
from ml.sound.evaluate import Results
from ml.sound.network import RANKS, Crnn
from ml.training import DEVICE, Parts

STEPS = 3000
_BATCH, _REUSE, _REMEMBERED_SCENES = 16, 5, 4096
_FOLDS = 4
_SIMULATED = 0.3


def distil(
    examples: Sequence[Example],
    out: Path,
    parent: cards.Model,
    report: Callable[[str, float], None],
    about: cards.About | None,
    steps: int,
) -> cards.Model:
    """A quarter of the sessions is kept back. The card gains both networks' figures on them."""
    torch.manual_seed(0)
    rest, held = splits.split(examples, _FOLDS - 1, _FOLDS)
    cuts = [clip for example in rest for clip in clips.cut(example, clips.read(example))]
    mixer = augment.Mixer(cuts, parent.card.labels, _SIMULATED, np.random.default_rng(0))
    whole = weights.load(parent, is_whole=True)
    slim = _fitted(whole.to(DEVICE), mixer, steps, partial(report, "Distilling")).cpu()
    listener, figures = analyse.listener(parent), {}
    for name, network in {"whole": whole.cpu(), "slim": slim}.items() if held else ():
        tried = trials.run(
            replace(listener, session=runtime.Session(export.to_onnx(network))), held
        )
        figures[name] = Results().add(tried, listener.thresholds.high).figures(examples)
    arrays = safetensors.numpy.load_file(parent.folder / cards.WEIGHTS) | weights.slim_arrays(slim)
    kept = ("sense", "labels", "needs_teaching", "input", "network", "thresholds", "adapts")
    return cards.made(
        out,
        safetensors.numpy.save(arrays),
        parent,
        about or cards.About(parent.card.name, parent.card.notice),
        rest,
        **{name: getattr(parent.card, name) for name in kept},
        recipe=parent.card.recipe | {"distilling_steps": steps},
        figures=parent.card.figures | {"distilled": figures},
    )


def _fitted(whole: Crnn, mixer: augment.Mixer, steps: int, report: fit.Report) -> Crnn:
    making, learning, rng = Parts(), Parts(), mixer.rng

    def lessons(count: int) -> tuple[Tensor, ...]:
        mel, beats, _ = fit.stacked(mixer, count, partial(_with_silence, rng=rng))
        return mel, beats, *(x.half() for x in making.forward(partial(_told, whole), mel, beats))

    bank = deque(zip(*(first := lessons(6 * _BATCH)), strict=True), _REMEMBERED_SCENES)
    spread = first[2].float().std((0, 1)).to(DEVICE)
    spread += 0.2 * spread.median()
    slim = _factorised(whole, first[0].to(DEVICE)).requires_grad_(False)
    slim.gru.train()  # or cuDNN would not pass gradients through it
    learnt = [each.requires_grad_() for at in RANKS for each in slim.features[at].parameters()]
    rates = [0.03 * float(each.detach().abs().mean().clamp(min=0.01)) for each in learnt]
    optimiser = torch.optim.Adam([{"params": [each]} for each in learnt])
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rates, steps + 20, pct_start=0.05)

    def loss_of(mel: Tensor, beats: Tensor, inner: Tensor, logits: Tensor) -> Tensor:
        own, said = _told(slim, mel, beats)
        apart = functional.binary_cross_entropy_with_logits(said, logits.float().sigmoid())
        return ((own - inner) / spread).square().mean() + 10 * apart

    for step in range(steps):
        if step % _REUSE == 0:
            bank.extend(zip(*lessons(_BATCH), strict=True))
        chosen = [bank[index] for index in rng.integers(len(bank), size=_BATCH)]
        learning.backward(optimiser, loss_of, *map(torch.stack, zip(*chosen, strict=True)))
        optimiser.step()
        schedule.step()
        report((step + 1) / steps)
    return slim.eval()


def _told(network: Crnn, mel: Tensor, beats: Tensor) -> tuple[Tensor, Tensor]:
    return network.described(torch.cat([network.lower(few) for few in mel.split(4)]), beats)


def _with_silence(mel: NDArray[np.float32], rng: Generator) -> NDArray[np.float32]:
    """Recordings hold fainter sound than scenes do, and stretches of none at all."""
    if rng.random() < 0.15:
        mel[slice(*np.sort(rng.integers(len(mel), size=2)))] *= rng.choice([0, 1e-4, 1e-2])
    return mel


@torch.no_grad()
def _factorised(whole: Crnn, mel: Tensor) -> Crnn:
    """A start: each convolution's strongest parts, for such input as it really gets."""
    slim: Any = copy.deepcopy(whole).slimmed().to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]
    x, layers = whole.levels(mel), list[Any](whole.features)
    for at, layer in enumerate(layers):
        if rank := RANKS.get(at):
            patches = functional.unfold(layer[0](x), (3, 1)).mT.flatten(0, 1).double()
            moments = patches.T @ patches / len(patches)
            root = torch.linalg.cholesky(moments + 1e-4 * moments.diag().diag())
            matrix = layer[1].weight.permute(0, 3, 1, 2).flatten(2).flatten(0, 1).double()
            basis = torch.linalg.svd(matrix @ root, full_matrices=False)[0][:, :rank]
            in_time, in_pitch = slim.features[at][1]
            in_time.weight.copy_((basis.T @ matrix).reshape(in_time.weight.shape))
            in_pitch.weight.copy_(basis.reshape(-1, 3, rank).mT[:, :, None])
        x = layer(x)
    return slim
