"""Overlapping mixtures of clips, with the truth for every frame."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ml.datasets import BACKGROUND
from ml.media.audio import Samples
from ml.simulate.sounds import unit
from ml.sound.clips import Clip
from ml.sound.features import FRAME


@dataclass(frozen=True)
class Scene:
    samples: Samples
    truth: NDArray[np.float32]  # (frames, classes): 1, 0, or NaN where nobody looked


@dataclass(frozen=True)
class Layer:
    clip: Clip
    start: int  # in frames
    frames: int
    level_db: float


class Shelf:
    """Clips by label and session, so that one long session does not outweigh the others."""

    def __init__(self, clips: Sequence[Clip]) -> None:
        shelves: dict[str, dict[str, list[Clip]]] = defaultdict(lambda: defaultdict(list))
        for clip in clips:
            for label in sorted(clip.labels or {BACKGROUND}):
                shelves[label][clip.session].append(clip)
        self.sessions = {label: list(held.values()) for label, held in sorted(shelves.items())}
        self.classes = [label for label in self.sessions if label != BACKGROUND]

    def pick(self, label: str, rng: Generator) -> Clip:
        session = self.sessions[label][rng.integers(len(self.sessions[label]))]
        return session[rng.integers(len(session))]

    def pick_classes(self, count: int, rng: Generator, power: float) -> list[str]:
        """Different classes, each as likely as its number of sessions raised to `power`."""
        if not self.classes:
            return []
        odds = np.array([len(self.sessions[label]) ** power for label in self.classes])
        chosen = rng.choice(len(odds), min(count, len(odds)), replace=False, p=odds / odds.sum())
        return [self.classes[index] for index in chosen]


def excerpt(clip: Clip, frames: int, rng: Generator) -> tuple[Samples, NDArray[np.bool_]]:
    """So many frames round an active moment, looped if the clip is short, and which are active."""
    total = len(clip.active)
    centre = rng.choice(np.flatnonzero(clip.active))
    first = int(np.clip(centre - rng.integers(frames), 0, max(0, total - frames)))
    samples = clip.samples[first * FRAME : (first + frames) * FRAME]
    samples = np.pad(samples, (0, -len(samples) % FRAME))
    return np.resize(samples, frames * FRAME), np.resize(
        clip.active[first : first + frames], frames
    )


def mix(layers: Sequence[Layer], frames: int, labels: Sequence[str], rng: Generator) -> Scene:
    samples = np.zeros(frames * FRAME, np.float32)
    present = np.zeros((frames, len(labels)), bool)
    unknown = np.zeros_like(present)
    for layer in layers:
        sound, active = excerpt(layer.clip, layer.frames, rng)
        end = layer.start + layer.frames
        samples[layer.start * FRAME : end * FRAME] += unit(sound) * 10 ** (layer.level_db / 20)
        present[layer.start : end] |= np.outer(active, [x in layer.clip.labels for x in labels])
        unknown[layer.start : end] |= [not layer.clip.knows(x) for x in labels]
    truth = np.where(present, 1, np.where(unknown, np.nan, 0))
    return Scene(samples, truth.astype(np.float32))


def for_testing(shelf: Shelf, labels: Sequence[str], rng: Generator) -> Scene:
    """10 s: one to three activities of 2 to 5 s, within 6 dB of each other, over background."""
    frames = 125
    layers = []
    if BACKGROUND in shelf.sessions:
        layers.append(Layer(shelf.pick(BACKGROUND, rng), 0, frames, rng.uniform(-43, -33)))
    for label in shelf.pick_classes(int(rng.integers(1, 4)), rng, power=1):
        clip = shelf.pick(label, rng)
        length = int(np.clip(len(clip.active), 25, rng.integers(38, 63)))
        layers.append(
            Layer(clip, int(rng.integers(frames - length)), length, rng.uniform(-26, -20))
        )
    return mix(layers, frames, labels, rng)
