"""What a model makes of some skeletons: steps, and the time in which it could see none."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from itertools import batched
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
    session: runtime.Session  # (frames, joints, channels) -> (classes, frames)
    labels: Sequence[str]
    memory: Memory
    habits: Habits
    first: int = 0  # of the session's classes that are this procedure's

    def chances(self, motion: Motion) -> Floats:
        """(frames, classes), from the movement and its mirror image."""
        its = motion.places, motion.travel
        both = [features.channels(*its), features.channels(*features.mirrored(*its))]
        firsts = {start: max(start - _MARGIN, 0) for start in range(0, len(motion), _PIECE)}
        given = ([x[at : start + _PIECE + _MARGIN]] for start, at in firsts.items() for x in both)
        logits = (x[self.first :][: len(self.labels) + 1] for x, *_ in self.session.run_each(given))
        chances = (softmax(pair, 1).mean(0).T for pair in batched(logits, 2, strict=True))
        return np.concatenate(
            [
                x[start - at :][:_PIECE]
                for x, (start, at) in zip(chances, firsts.items(), strict=True)
            ]
        )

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
    session, parts, first = runtime.Session(runtime.Saved(model, "ml.steps.export")), [], 0
    for number, each in enumerate(procedures.on(model.card)):
        seconds = stored[procedures.prefix(number) + MEMORY].astype(np.float32)
        habits = Habits(*(each.thresholds[field.name] for field in fields(Habits)))  # type: ignore[arg-type]
        memory = Memory(seconds, each.thresholds["unknown"])
        parts.append(Recogniser(session, each.labels, memory, habits, first))
        first += len(each.labels) + 1
    return Repertoire(parts, model.card.labels)
