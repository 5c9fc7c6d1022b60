"""Teaches the digging classifier on simulated movement, with the errors of the real detector.

The detector is run on a little rendered video, and its errors are recorded as they came, one look
after another. They are then replayed on the true boxes of far more movement than could be rendered.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ml.detection import boxes
from ml.detection.boxes import Floats
from ml.detection.detector import Detector
from ml.errors import BadInputError
from ml.excavation import boosting, episodes, features, scene
from ml.excavation.boosting import Forest
from ml.excavation.classes import BREAKER, BUCKET, CABIN, FOREARM, ROWS, WHEELBASE
from ml.excavation.episodes import Episode
from ml.excavation.pictures import Backdrops
from ml.progress import Progress
from ml.simulate.machines import Rig

EPISODES = 2400
_FILMED_SHARE = 1 / 50
_SETTLES_S = 1.5  # next to the start or end of a dig, either answer will do


@dataclass(frozen=True)
class Errors:
    """For each filmed episode and look: (episodes, looks, parts, ...)"""

    slips: Floats  # of each edge, in diagonals of the true box
    scores: Floats  # 0 where the part was missed


def teach(
    detector: Detector,
    rigs: Sequence[Rig],
    backdrops: Backdrops,
    count: int,
    progress: Progress,
) -> dict[str, Forest]:
    """The classifier, and the one-frame baseline to compare it with."""
    filmed, simulated, films = [], [], max(round(count * _FILMED_SHARE), 1)
    for number in range(films):
        progress("Running the detector on rendered video", number / films)
        filmed.append(episodes.filmed(number, detector, rigs, backdrops))
    errors = _errors(filmed)
    if (errors.scores[..., FOREARM] > 0).mean() < 0.1:
        raise BadInputError("The detector finds too few machines to go on. Train for more steps.")
    for number in range(count):
        progress("Simulating machines", number / count)
        simulated.append(episodes.simulated(number))
    return _fit(errors, simulated, min(boosting.TREES, count))


def _fit(errors: Errors, simulated: Sequence[Episode], trees: int) -> dict[str, Forest]:
    rng = np.random.default_rng(0)
    examples = (_examples(rng, each, errors) for each in simulated)
    windows, truths = zip(*examples, strict=True)
    is_spare = np.concatenate([np.full(len(t), i % 8 == 0) for i, t in enumerate(truths)])
    seen, truth = np.concatenate(windows), np.concatenate(truths) > 0
    return {
        "action": boosting.fit(features.of_window(seen), truth, is_spare, trees),
        "one_frame": boosting.fit(features.of_frame(seen), truth, is_spare, trees // 3 + 1),
    }


def _errors(filmed: Sequence[Episode]) -> Errors:
    truth, said = np.array([each.truth for each in filmed]), np.array([e.said for e in filmed])
    diagonal = np.linalg.norm(boxes.sizes(truth[..., :4]), axis=-1, keepdims=True) + 4
    is_both = (truth[..., 4] > 0) & (said[..., 4] > 0)
    slips = ((said - truth)[..., :4] / diagonal * is_both[..., None]).clip(-1.5, 1.5)
    scores = np.where(truth[..., 4] > 0, said[..., 4], said[..., 4].max(1, keepdims=True) * 0.7)
    slips[:, :, BREAKER], scores[:, :, BREAKER] = slips[:, :, BUCKET], scores[:, :, BUCKET]
    return Errors(slips, scores)


def _examples(rng: Generator, seen: Episode, errors: Errors) -> tuple[Floats, Floats]:
    truth = seen.truth
    times_s = np.arange(len(truth)) * scene.EVERY_S
    rows = _as_detected(rng, truth, errors)
    # A machine that is quite still is never put to the classifier, so few such moments are needed.
    is_moving = np.abs(np.diff(truth, axis=0, prepend=truth[:1])).any((1, 2))
    is_taken = rng.random(len(truth)) < np.where(is_moving, 0.65, 0.2)
    every = 2 if rng.random() < 0.1 else 1  # a busy watcher
    times_s, rows, is_taken = times_s[::every], rows[::every], is_taken[::every]
    nows_s = times_s[rows[..., 4].any(1) & (times_s >= 1.5) & is_taken]
    digs = np.array(seen.digs).reshape(-1, 2)
    since, until = nows_s[:, None] - digs[:, 0], nows_s[:, None] - digs[:, 1]
    is_digging = ((since >= _SETTLES_S / 2) & (until <= 0)).any(1)
    is_plain = is_digging | ((since < -_SETTLES_S / 3) | (until > _SETTLES_S)).all(1)
    return features.steps(times_s, rows, nows_s[is_plain]), is_digging[is_plain] * 1.0


def _as_detected(rng: Generator, truth: Floats, errors: Errors) -> Floats:
    """Real pictures are harder than rendered ones, so the errors are often made worse."""
    number, length = rng.integers(len(errors.slips)), errors.slips.shape[1]
    looks = np.abs(
        (np.arange(len(truth)) + rng.integers(2 * length)) % (2 * length - 1) - length + 1
    )
    harsh = 1 if rng.random() < 0.5 else rng.uniform(1, 2.2)
    diagonal = np.linalg.norm(boxes.sizes(truth[..., :4]), axis=-1, keepdims=True) + 3
    bias = rng.normal(0, 0.05 * (harsh - 1), (len(ROWS), 4))
    xyxy = truth[..., :4] + (errors.slips[number, looks] * harsh + bias) * diagonal
    xyxy[..., 2:] = np.maximum(xyxy[..., 2:], xyxy[..., :2] + 2)
    scores = errors.scores[number, looks] * rng.uniform(1 / harsh, 1.05, len(ROWS))
    plain_m2 = 0.3 if harsh == 1 else rng.uniform(0.3, 1.5)  # with less showing, it may be missed
    found = (truth[..., 4] / plain_m2).clip(0, 1) * rng.uniform(1.3 - 0.3 * harsh, 1, len(ROWS))
    scores *= rng.random(scores.shape) < found
    for part, chance in ((BUCKET, 0.12), (CABIN, 0.08), (WHEELBASE, 0.1), (FOREARM, 0.06)):
        scores[:, part] *= rng.random() > chance
    scores[scores < 0.15] = 0
    return np.concatenate([xyxy * (scores[..., None] > 0), scores[..., None]], -1)
