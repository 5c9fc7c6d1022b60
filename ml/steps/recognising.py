"""What a model makes of some skeletons: steps, and the time in which it could see none."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import safetensors.numpy
from scipy.special import softmax

from ml import cards, runtime
from ml.detection.boxes import Floats
from ml.pose.skeletons import Poses
from ml.steps import decoding, features, lapses, procedures
from ml.steps.decoding import Habits
from ml.steps.familiarity import Memory
from ml.steps.features import Motion
from ml.steps.verdicts import Evidence

MEMORY = "memory"  # in a weights file
_PIECE, _MARGIN = 3000, 80  # frames; the margin is more than the network can see


@dataclass(frozen=True)
class Recogniser:
    logits: Callable[[Floats], Floats]  # (frames, joints, channels) -> (classes, frames)
    labels: Sequence[str]
    memory: Memory
    habits: Habits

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
        blind = lapses.of(motion, self.memory.is_unknown(motion))
        is_blind = np.zeros(len(motion), bool)
        for each in blind:
            is_blind[decoding.frames_of(each)] = True
        found = decoding.steps(self.chances(motion), is_blind, self.labels, self.habits)
        return Evidence(found, blind, taught=self.labels)


@dataclass(frozen=True)
class Repertoire:
    """A recording is read as the one procedure that its movement is most like."""

    parts: Sequence[Recogniser]
    labels: Sequence[str]

    def see(self, poses: Poses) -> Evidence:
        if len(self.parts) == 1:
            return self.parts[0].see(poses)
        motion = features.motion(poses)
        return min(self.parts, key=lambda each: each.memory.distances(motion).sum()).see(poses)


def of(model: cards.Model) -> Repertoire:
    return _loaded(model.folder, model.card.sha256)


@lru_cache(4)
def _loaded(folder: Path, sha256: str) -> Repertoire:
    model, stored = cards.load(folder, "steps"), safetensors.numpy.load_file(folder / cards.WEIGHTS)
    session, parts, first = runtime.Session(runtime.exported(model, "ml.steps.export")), [], 0
    for number, each in enumerate(procedures.on(model.card)):
        seconds = stored[procedures.prefix(number) + MEMORY].astype(np.float32)
        rows = slice(first, first := first + len(each.labels) + 1)
        habits = Habits(*(each.thresholds[field.name] for field in fields(Habits)))  # type: ignore[arg-type]
        memory = Memory(seconds, each.thresholds["unknown"])
        parts.append(Recogniser(partial(_rows, session, rows), each.labels, memory, habits))
    return Repertoire(parts, model.card.labels)


def _rows(session: runtime.Session, rows: slice, joints: Floats) -> Floats:
    return session.run(joints)[rows]
