"""Tells movement that a model was taught from movement that it was not.

A network names the nearest step however far off it is. So a second of movement is also compared
with seconds that were taught, and is unknown if none is near.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from ml.detection.boxes import Floats
from ml.pose.skeletons import ARMS, BODY
from ml.steps import features
from ml.steps.features import RATE_HZ, Motion

_EVERY = 3  # frames
_MOMENTS = np.array([-5, 0, 5])
_REMEMBERED = 3000
_WEIGHTS = np.where(np.isin(np.arange(BODY), ARMS), 2.0, 1.0).astype(np.float32)[:, None]
_KNOWN_SHARE, _SLACK = 0.99, 1.1
_AT_ONCE = 2048


@dataclass(frozen=True)
class Memory:
    seconds: Floats  # (n, 84), NaN where a joint was unseen
    farthest: float

    def distances(self, motion: Motion) -> Floats:
        """Of every third frame. 0 where too little is seen to tell."""
        both = [_seconds(each) for each in _either_way(motion)]
        return np.nan_to_num(np.minimum(*(_distances(each, self.seconds) for each in both)))

    def is_unknown(self, motion: Motion) -> np.ndarray:
        far = median_filter(self.distances(motion), RATE_HZ // _EVERY * 2 + 1, mode="nearest")
        return np.repeat(far > self.farthest, _EVERY)[: len(motion)]


def remember(motions: Sequence[Motion], groups: Sequence[str]) -> Memory:
    """What is near enough is set by how far each person is from the others."""
    seconds = [_seconds(each.places) for each in motions]
    owners = groups if len(set(groups)) > 1 else range(len(groups))
    whose = np.repeat(np.unique(owners, return_inverse=True)[1], list(map(len, seconds)))
    if len(motions) == 1:  # then by how far its halves are from each other
        whose = np.arange(len(whose)) * 2 // len(whose)
    every = np.concatenate(seconds)
    is_whole = np.isfinite(every).mean(1) >= 0.5
    kept = np.random.default_rng(0).permutation(np.flatnonzero(is_whole))[:_REMEMBERED]
    every, whose = every[kept], whose[kept]
    far = [_distances(every[whose == one], every[whose != one]) for one in np.unique(whose)]
    return Memory(every, _SLACK * float(np.nanquantile(np.concatenate(far), _KNOWN_SHARE)))


def _either_way(motion: Motion) -> list[Floats]:
    return [motion.places, features.mirrored(motion.places, motion.travel)[0]]


def _seconds(places: Floats) -> Floats:
    at = (np.arange(0, len(places), _EVERY)[:, None] + _MOMENTS).clip(0, len(places) - 1)
    return (places[at] * _WEIGHTS).reshape(len(at), -1)


def _distances(some: Floats, others: Floats) -> Floats:
    """From each to the nearest other, over the joints that both have. NaN if they share too few."""
    b, has_b = np.nan_to_num(others).T, np.isfinite(others).T.astype(np.float32)
    nearest = []
    for part in np.split(some, range(_AT_ONCE, len(some), _AT_ONCE)):
        a, has_a = np.nan_to_num(part), np.isfinite(part).astype(np.float32)
        squares, shared = a**2 @ has_b + has_a @ b**2 - 2 * a @ b, has_a @ has_b
        is_fair = shared >= np.maximum(0.6 * has_a.sum(1, keepdims=True), 12)
        nearest.append(np.where(is_fair, squares / shared.clip(1), np.inf).min(1, initial=np.inf))
    far = np.sqrt(np.concatenate(nearest).clip(0))
    return np.where(np.isfinite(far), far, np.nan)
