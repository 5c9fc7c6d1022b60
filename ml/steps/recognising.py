"""What a model makes of some skeletons: steps, and the time in which it could see none."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from scipy.special import softmax

from ml import cards, runtime, spans
from ml.detection.boxes import Floats
from ml.pose.skeletons import Poses
from ml.steps import decoding, features
from ml.steps.familiarity import Memory
from ml.steps.features import RATE_HZ, Motion
from ml.steps.verdicts import Blind, Evidence, Kind

CROWD = 4  # people
MEMORY = "memory"  # in a weights file
_LEAST_BLIND_S = 1.0
_PIECE, _MARGIN = 3000, 80  # frames; the margin is more than the network can see


@dataclass(frozen=True)
class Recogniser:
    logits: Callable[[Floats], Floats]  # (frames, joints, channels) -> (classes, frames)
    labels: Sequence[str]
    memory: Memory
    switch: float
    pause_s: float

    def chances(self, motion: Motion) -> Floats:
        """(frames, classes), from the movement and its mirror image."""
        its = motion.places, motion.travel
        both = [features.channels(*its), features.channels(*features.mirrored(*its))]
        pieces = []
        for start in range(0, len(motion), _PIECE):
            lead = min(start, _MARGIN)
            logits = [self.logits(each[start - lead : start + _PIECE + _MARGIN]) for each in both]
            pieces.append(np.mean(softmax(logits, 1), 0).T[lead : lead + _PIECE])
        return np.concatenate(pieces)

    def see(self, poses: Poses) -> Evidence:
        motion = features.motion(poses)
        chances, blind = self.chances(motion), self._blind(motion)
        path = decoding.best_path(chances, self.switch)
        for each in blind:
            path[round(each.start_s * RATE_HZ) : round(each.end_s * RATE_HZ)] = 0
        found = decoding.apart(decoding.to_spans(path, chances, self.labels), self.pause_s)
        return Evidence(found, blind, taught=self.labels)

    def _blind(self, motion: Motion) -> list[Blind]:
        causes: dict[Kind, NDArray[np.bool_]] = {
            "gap": ~motion.is_recorded,
            "crowd": motion.people >= CROWD,
            "nobody": (motion.people == 0) & ~motion.is_seen.any(1),
            "part_seen": ~motion.is_in_view,
            "unknown": self.memory.is_unknown(motion),
        }
        blind, is_taken = [], np.zeros(len(motion), bool)
        for kind, is_so in causes.items():
            for start, end in spans.runs(is_so & ~is_taken):
                if kind != "unknown" or end - start >= _LEAST_BLIND_S * RATE_HZ:
                    blind.append(Blind(kind, start / RATE_HZ, end / RATE_HZ))
            is_taken |= is_so
        return sorted(blind, key=lambda each: each.start_s)


def of(model: cards.Model) -> Recogniser:
    return _loaded(model.folder, model.card.sha256)


@lru_cache(4)
def _loaded(folder: Path, sha256: str) -> Recogniser:
    model = cards.load(folder, "steps")
    seconds = safetensors.numpy.load_file(folder / cards.WEIGHTS)[MEMORY].astype(np.float32)
    session, limits = (
        runtime.Session(runtime.exported(model, "ml.steps.export")),
        model.card.thresholds,
    )
    return Recogniser(
        session.run,
        model.card.labels,
        Memory(seconds, limits["unknown"]),
        limits["switch"],
        limits["pause_s"],
    )
