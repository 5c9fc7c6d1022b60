"""Training scenes: other speeds, rooms, microphones and distances than the clips had."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import soxr
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.signal import fftconvolve

from ml.datasets import BACKGROUND
from ml.media.audio import SAMPLE_RATE_HZ, Samples
from ml.simulate import sounds
from ml.sound.clips import Clip
from ml.sound.features import FRAME_S
from ml.sound.scenes import Layer, Scene, Shelf, excerpt, mix

FRAMES = 48
_OCTAVES_HZ = np.geomspace(31.25, 8000, 9)
_SIMULATED_CLIPS = 300


class Mixer:
    def __init__(
        self, clips: Sequence[Clip], labels: Sequence[str], simulated: float, rng: Generator
    ) -> None:
        """`simulated` is the share of a well-recorded class's sounds that are made, not real."""
        self.real, self.labels, self.simulated, self.rng = Shelf(clips), labels, simulated, rng
        self.made: dict[tuple[str, int], Clip] = {}

    def scene(self) -> Scene:
        rng = self.rng
        count = int(rng.choice(4, p=[0.42, 0.35, 0.19, 0.04])) * bool(self.real.classes)
        layers = []
        for label in self.real.pick_classes(count, rng, power=0.5):
            frames = FRAMES if rng.random() < 0.5 else int(rng.integers(16, FRAMES))
            start = int(np.clip(rng.integers(-8, FRAMES - frames + 9), 0, FRAMES - frames))
            layers.append(Layer(self._clip(label, frames), start, frames, rng.uniform(-4, 4)))
        if not count or rng.random() < 0.7:
            level_db = rng.uniform(-25, -3) if count else 0
            layers.append(Layer(self._clip(BACKGROUND, FRAMES), 0, FRAMES, level_db))
        if not count and rng.random() < 0.5:  # so that starting and stopping gives nothing away
            frames = int(rng.integers(16, FRAMES))
            start = int(rng.integers(FRAMES - frames + 1))
            layers.append(Layer(self._clip(BACKGROUND, frames), start, frames, rng.uniform(-5, 20)))
        scene = mix(layers, FRAMES, self.labels, rng)
        level = np.float32(10 ** (np.clip(rng.normal(-26, 9), -55, -10) / 20))
        return replace(scene, samples=sounds.unit(scene.samples) * level)

    def _simulated(self, label: str) -> Clip:
        key = label, int(self.rng.integers(_SIMULATED_CLIPS))
        if key not in self.made:
            samples = sounds.make(label, FRAMES * FRAME_S, self.rng)
            self.made[key] = Clip(samples, frozenset({label}) - {BACKGROUND}, None, "simulated")
        return self.made[key]

    def _clip(self, label: str, frames: int) -> Clip:
        rng, sessions = self.rng, len(self.real.sessions.get(label, ()))
        made_share = self.simulated * (1 + 4 / sessions) ** 0.7 if sessions else 1
        is_made = label in sounds.VOICES and rng.random() < made_share
        clip = self._simulated(label) if is_made else self.real.pick(label, rng)
        speed = np.exp(rng.normal(0, 0.12))
        samples, _ = excerpt(clip, int(frames * speed) + 1, rng)
        samples = soxr.resample(samples, SAMPLE_RATE_HZ * speed, SAMPLE_RATE_HZ, "LQ")
        if rng.random() < 0.35:
            samples = _reverberate(samples, rng)
        tilt_db = rng.normal(0, 1) * np.arange(-4, 5)
        gains_db = tilt_db + rng.normal(0, 3, 9)
        return replace(clip, samples=sounds.equalise(samples, _OCTAVES_HZ, gains_db))


def spec_augment(mel: NDArray[np.float32], rng: Generator) -> NDArray[np.float32]:
    """Flatten a run of bands and a run of frames to their geometric mean."""
    mel, mean = mel.copy(), np.exp(np.log(mel + 1e-10).mean())
    for view, widest in ((mel, 12), (mel.T, 6)):
        if rng.random() < 0.5:
            start = rng.integers(len(view))
            view[start : start + rng.integers(1, widest + 1)] = mean
    return mel


def _reverberate(samples: Samples, rng: Generator) -> Samples:
    length = int(rng.uniform(0.15, 1.0) * SAMPLE_RATE_HZ)
    fade = np.geomspace(1, 1e-3, length, dtype=np.float32)
    response = rng.standard_normal(length, np.float32) * fade
    response[0] = np.linalg.norm(response) * 10 ** (rng.uniform(-8, 10) / 20)
    return np.asarray(fftconvolve(samples, response)[: len(samples)], np.float32)
