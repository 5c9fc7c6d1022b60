"""The paper's own recipe, as the baseline: weak labels on single clips, every layer trained."""

import copy
import math
from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ml import splits
from ml.sound import augment, features, rhythm
from ml.sound.clips import Clip
from ml.sound.fit import Report, weak_loss
from ml.sound.network import Crnn
from ml.sound.scenes import excerpt
from ml.training import Parts

_BATCH, _MOST_EPOCHS, _PATIENCE = 64, 100, 7
_MOST_FRAMES = 125  # the paper's 10 s; less if the clips are shorter


def fit(
    network: Crnn, clips: Sequence[Clip], labels: Sequence[str], rng: Generator, report: Report
) -> Crnn:
    frames = min(_MOST_FRAMES, int(np.quantile([len(clip.active) for clip in clips], 0.9)))
    mels = [features.mel_power(excerpt(clip, frames, rng)[0]) for clip in clips]
    rows = [[x in c.labels if c.knows(x) else math.nan for x in labels] for c in clips]
    truth = torch.tensor(rows, dtype=torch.float32)
    is_held = np.array(splits.folds(clips, 10)) == 0
    no_beats = network.mel.new_zeros(1, rhythm.CHANNELS, 1, rhythm.RATES)

    parts = Parts()

    def drawn(indices: np.ndarray) -> tuple[Tensor, Tensor]:
        batch = [
            augment.spec_augment(mels[i], rng) if network.training else mels[i] for i in indices
        ]
        return torch.tensor(np.stack(batch), dtype=torch.float32), truth[indices]

    def loss_of(mel: Tensor, its: Tensor) -> Tensor:
        return weak_loss(network.upper(network.lower(mel), no_beats)[0], its)

    def total(mel: Tensor, its: Tensor) -> list[Tensor]:
        return [loss_of(mel, its)[None] * len(mel)]

    def batches(indices: np.ndarray) -> list[np.ndarray]:
        return [indices[at : at + _BATCH] for at in range(0, len(indices), _BATCH)]

    optimiser = torch.optim.Adam(network.parameters(), 1e-3)
    schedule = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser, factor=0.1, patience=2)
    best, best_loss, best_epoch = network, math.inf, 0
    for epoch in range(_MOST_EPOCHS):
        network.train()
        for indices in batches(rng.permutation(np.flatnonzero(~is_held))):
            parts.backward(optimiser, loss_of, *drawn(indices))
            optimiser.step()
        network.eval()
        held = map(drawn, batches(np.flatnonzero(is_held)))
        loss = sum(float(parts.forward(total, *its)[0].sum()) for its in held)
        schedule.step(loss)
        if loss < best_loss:
            best, best_loss, best_epoch = copy.deepcopy(network), loss, epoch
        if epoch - best_epoch >= _PATIENCE:
            break
        report((epoch + 1) / _MOST_EPOCHS)
    return best
