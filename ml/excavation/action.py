"""Teaches the digging classifier on simulated movement, with the errors of the real detector.

The detector is run on a little rendered video, and its errors are recorded as they came, one look
after another. They are then replayed on the true boxes of far more movement than could be rendered.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from ml.detection import boxes
from ml.detection.boxes import Floats
from ml.detection.detector import Detector
from ml.errors import BadInputError
from ml.excavation import boosting, features, scene
from ml.excavation.boosting import Forest
from ml.excavation.classes import BREAKER, BUCKET, CABIN, FOREARM, ROWS, WHEELBASE, WHOLE
from ml.excavation.pictures import Backdrops, any_rig
from ml.simulate import footage, machines, raster
from ml.simulate.footage import Footage
from ml.simulate.machines import Rig
from ml.simulate.motions import HARMLESS, Routine
from ml.spans import Interval

SIZE = (scene.LONGEST_PX, 288)
EPISODES = 2400
_EPISODE_S = 26
_FILMED_SHARE = 1 / 50
_SETTLES_S = 1.5  # next to the start or end of a dig, either answer will do


@dataclass(frozen=True)
class Errors:
    """For each filmed episode and look: (episodes, looks, parts, ...)"""

    slips: Floats  # of each edge, in diagonals of the true box
    scores: Floats  # 0 where the part was missed


@dataclass(frozen=True)
class Episode:
    truth: Floats  # as `true_boxes` gives it
    digs: list[Interval]


def teach(
    detector: Detector,
    rigs: Sequence[Rig],
    backdrops: Backdrops,
    episodes: int,
    progress: Callable[[str, float], None],
) -> dict[str, Forest]:
    """The classifier, and the one-frame baseline to compare it with."""
    rng = np.random.default_rng(1)
    filmed = max(round(episodes * _FILMED_SHARE), 1)
    errors = measure(rng, detector, rigs, backdrops, filmed, progress)
    if (errors.scores[..., FOREARM] > 0).mean() < 0.1:
        raise BadInputError("The detector finds too few machines to go on. Train for more steps.")
    simulated = []
    for number in range(episodes):
        progress("Simulating machines", number / episodes)
        simulated.append(episode(number))
    return fit(simulated, errors, min(boosting.TREES, episodes))


def fit(episodes: Sequence[Episode], errors: Errors, trees: int) -> dict[str, Forest]:
    rng = np.random.default_rng(0)
    windows, truths = zip(*(_examples(rng, each, errors) for each in episodes), strict=True)
    is_spare = np.concatenate([np.full(len(t), i % 8 == 0) for i, t in enumerate(truths)])
    seen, truth = np.concatenate(windows), np.concatenate(truths) > 0
    return {
        "action": boosting.fit(features.of_window(seen), truth, is_spare, trees),
        "one_frame": boosting.fit(features.of_frame(seen), truth, is_spare, trees // 3 + 1),
    }


def measure(
    rng: Generator,
    detector: Detector,
    rigs: Sequence[Rig],
    backdrops: Backdrops,
    episodes: int,
    progress: Callable[[str, float], None],
) -> Errors:
    looks = round(_EPISODE_S / scene.EVERY_S)
    slips, scores = (
        np.zeros((episodes, looks, len(ROWS), 4)),
        np.zeros((episodes, looks, len(ROWS))),
    )
    for number in range(episodes):
        progress("Measuring the detector's errors", number / episodes)
        rig = any_rig(rng, rigs)
        routine = Routine(rng, rig).until(_EPISODE_S, Routine.dig, *HARMLESS)
        film, watched = footage.filmed(rng, rig, routine, SIZE), scene.Scene(detector, None)
        truth = true_boxes(rng, film, 0)[:looks]
        said = np.zeros_like(truth)
        frames = film.frames(rng, backdrops(rng, SIZE).pixels, 1 / scene.EVERY_S)
        for look, pixels in zip(range(looks), frames, strict=False):
            watched.see(look * scene.EVERY_S, pixels)
            newest = [track.looks[-1] for track in watched.machines]
            rows = [each.rows for each in newest if each.time_s == look * scene.EVERY_S]
            said[look] = max(rows, key=lambda its: its[:, 4].sum(), default=0)
        diagonal = np.linalg.norm(boxes.sizes(truth[..., :4]), axis=-1, keepdims=True) + 4
        is_both = (truth[..., 4] > 0) & (said[..., 4] > 0)
        slips[number] = ((said - truth)[..., :4] / diagonal * is_both[..., None]).clip(-1.5, 1.5)
        scores[number] = np.where(truth[..., 4] > 0, said[..., 4], said[..., 4].max(0) * 0.7)
    slips[:, :, BREAKER], scores[:, :, BREAKER] = slips[:, :, BUCKET], scores[:, :, BUCKET]
    return Errors(slips, scores)


def true_boxes(rng: Generator, film: Footage, drift_m_s: float) -> Floats:
    """The box around what shows of each part, and its square metres: (looks, parts, 5)"""
    camera, rows = film.camera, []
    drift = rng.normal(0, drift_m_s, 3) * (1, 1, 0.3)
    metre_px = camera.focal * camera.size[0] / np.linalg.norm(camera.position - camera.target)
    for time_s in np.arange(0, film.routine.duration_s, scene.EVERY_S).tolist():
        view = replace(
            camera,
            position=camera.position + drift * time_s,
            target=camera.target + drift * time_s / 2,
        )
        machine = film.rig.posed(film.routine.at(time_s))
        xyxy, shown = raster.visible_boxes([machine], view, machines.SLOTS, film.floor_m)
        if (is_seen := shown > 10).any():
            xyxy[WHOLE], shown[WHOLE] = boxes.around(xyxy[is_seen]), shown.sum()
        rows.append(np.where(shown[:, None] > 10, np.column_stack([xyxy, shown / metre_px**2]), 0))
    return np.array(rows)


def episode(number: int) -> Episode:
    """Mostly as a site camera sees it; sometimes from high above, or with little of it in view."""
    rng = np.random.default_rng([1, number])
    has_breaker = rng.random() < 0.1
    rig = machines.generated(rng, has_breaker)
    pace = rng.uniform(0.35, 0.7) if rng.random() < 0.2 else rng.uniform(0.75, 1.3)
    routine = Routine(rng, rig, pace).until(rng.uniform(0, 4), *HARMLESS)
    work = Routine.hammer if has_breaker else Routine.dig
    routine.until(_EPISODE_S, *((work,) if rng.random() < 0.55 else HARMLESS))
    film = footage.filmed(rng, rig, routine, (384, 216))
    camera = film.camera
    if rng.random() < 0.1:
        camera = replace(camera, position=camera.position * (1, 1, 1.6))
    if rng.random() < 0.08:
        target = np.array([0.7 * rig.longest_reach_m, 0, 1.2])
        camera = replace(camera, target=target, focal=camera.focal * rng.uniform(2, 5))
    truth = true_boxes(rng, replace(film, camera=camera), 0.08 * (rng.random() < 0.2))
    return Episode(truth, film.digs)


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
