"""From a camera's pictures to what each machine and worker is doing, and where."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ml.detection import boxes
from ml.detection.boxes import Boxes, Floats, Pixels
from ml.detection.detector import Detector
from ml.excavation import features, tracking
from ml.excavation.boosting import Forest
from ml.excavation.classes import (
    ACTIVITIES,
    BREAKER,
    BUCKET,
    CABIN,
    FAMILIES,
    FOREARM,
    POSTURES,
    UPPER_ARM,
    WHEELBASE,
    WHOLE,
)
from ml.excavation.spotting import SHRINK, Spotter
from ml.excavation.tracking import Look, Track

EVERY_S = 0.5
_ARM = [UPPER_ARM, FOREARM, BUCKET, BREAKER]
_WORKERS = FAMILIES[1]
_UNMISTAKABLE = 0.6
_PAUSED, _BITES = 0.3, 0.3


@dataclass(frozen=True)
class Cue:
    """One look's evidence that one machine or worker is doing something."""

    track: Track
    kind: str
    chance: float
    point: tuple[float, float]  # on the ground, in fractions of the picture
    doubt: tuple[float, float]  # how far above and below that the true place may be


class Scene:
    def __init__(self, detector: Detector, action: Forest | None) -> None:
        self.spotter, self.action = Spotter(detector), action
        self.machines: list[Track] = []
        self.workers: list[Track] = []
        self.sorted: Boxes | None = None  # what was last sorted into `parts`
        self.parts: dict[Track, Floats] = {}  # of each machine in view

    def cues(self, time_s: float, pixels: Pixels, changed: Pixels) -> list[Cue]:
        """Once the spotter has seen the picture, and found what has changed."""
        size = np.array(pixels.shape[1::-1])
        cues = [*self._worker_cues(time_s, changed), *self._machine_cues(time_s, changed)]
        return [
            Cue(
                track,
                kind,
                chance,
                _pair((point / size).clip(0, 1)),
                _pair(_doubt_px(track) / size[1]),
            )
            for track, kind, chance, point in cues
        ]

    def _machine_cues(
        self, time_s: float, changed: Pixels
    ) -> Iterator[tuple[Track, str, float, Floats]]:
        if (found := self.spotter.found) is not self.sorted:
            wholes = tracking.machines(found, self.machines)
            seen, unseen = tracking.follow(self.machines, wholes, time_s)
            self.machines, self.sorted = seen + unseen, found
            self.parts = dict(zip(seen, tracking.parts_of(seen, found), strict=True))
        for track, rows in self.parts.items():
            arm = rows[_ARM] if rows[_ARM, 4].any() else rows[[WHOLE]]
            track.add(Look(time_s, rows, _stirs(arm, _without(changed, self.workers, track))))
            track.contact = ground_contact(track)
            if self.action and track.contact is not None:
                doings = _doings(track, self.action, changed.shape)
                if max(doings.get(kind, 0) for kind in ACTIVITIES) < _BITES:
                    track.bite = None
                elif track.bite is None:
                    track.bite = track.contact
                for kind, chance in doings.items():
                    yield track, kind, chance, track.contact

    def _worker_cues(
        self, time_s: float, changed: Pixels
    ) -> Iterator[tuple[Track, str, float, Floats]]:
        people = self.spotter.found.of(_WORKERS)
        if not (people or self.workers):
            return
        seen, unseen = tracking.follow(self.workers, people.xyxy, time_s)
        self.workers = seen + unseen
        for track, box, label, score in zip(seen, *vars(people).values(), strict=True):
            rows = np.array([[*box, score]])
            track.add(Look(time_s, rows, _stirs(rows, changed)))
            # A sack or a cone can look a little like a crouching worker, but it does not arrive,
            # stand up or keep stirring.
            has_arrived = len(track.looks) == 1 and track.looks[0].is_stirring
            is_upright = label == POSTURES[1] and score >= 0.5
            track.has_moved |= bool(is_upright or (has_arrived and score >= _UNMISTAKABLE))
            stirs = np.mean([look.is_stirring for look in track.since(time_s - 8)])
            is_alive = track.has_moved or stirs >= (0.5 if score >= _UNMISTAKABLE else 0.75)
            earlier = track.since(time_s - 2)[0].rows[0, :4]
            is_walking = (
                np.linalg.norm(boxes.feet(box) - boxes.feet(earlier)) > 0.7 * boxes.sizes(box).max()
            )
            is_so = {"crouching": is_alive and not is_walking, "earth_rod": is_alive}
            if label in is_so:
                yield track, str(label), float(score * is_so[label]), boxes.feet(box)


def _doings(track: Track, action: Forest, shape: tuple[int, ...]) -> dict[str, float]:
    """Boxes tremble even on a parked machine, so its pixels must have changed too."""
    recent = track.since(track.looks[-1].time_s - 4)
    scores = np.mean([look.rows[:, 4] for look in recent], 0)
    work = "breaking" if scores[BREAKER] > scores[BUCKET] else "digging"
    if not any(look.is_stirring for look in recent):
        return {work: 0}
    window = window_of(track)
    has_body = scores[[CABIN, WHEELBASE]].max() >= 0.3
    has_arm = scores[[UPPER_ARM, FOREARM]].max() >= 0.1
    best = np.max([look.rows[:, 4] for look in track.looks], 0)
    is_machine = (best >= 0.35).sum() >= 2
    edges = np.concatenate([track.box[:2], np.multiply(shape[::-1], SHRINK) - track.box[2:]])
    is_whole = best[WHOLE] >= 0.5 and edges.min() > 8
    is_busy = np.mean([look.is_stirring for look in recent]) >= 0.75 and _arm_travels(window[0])
    is_untold = is_machine and is_busy and not (is_whole or (has_body and has_arm))
    chance = action.chance(features.of_window(window))[0] * is_machine
    if not any(look.is_stirring for look in recent[-2:]):  # it has just been put down, perhaps
        chance *= _PAUSED
    return {work: float(chance), "machine_in_zone": float(is_untold)}


def window_of(track: Track) -> Floats:
    """(1, steps, parts, 5)"""
    times_s = np.array([look.time_s for look in track.looks])
    return features.steps(times_s, np.array([look.rows for look in track.looks]), times_s[-1:])


def ground_contact(track: Track) -> Floats | None:
    """Where the tool, or else the forearm that goes down to it, has just been lowest.

    A bucket on its way up passes over ground that it is not digging, so its newest place will not
    do. With both out of view, their last place stands, or else the foot of the boom.
    """
    ends: list[tuple[float, Floats]] = []  # the newest first
    for look in reversed(track.looks):
        if ends and look.time_s < ends[0][0] - 1.5:
            break
        tool = BUCKET if look.rows[BUCKET, 4] >= look.rows[BREAKER, 4] else BREAKER
        if seen := [look.rows[part, :4] for part in (tool, FOREARM) if look.rows[part, 4]]:
            ends.append((look.time_s, seen[0]))
    if ends:
        return boxes.feet(max((box for _, box in reversed(ends)), key=lambda box: box[3]))
    if track.contact is not None:
        return track.contact
    boom = track.looks[-1].rows[UPPER_ARM]
    return boxes.feet(boom[:4]) if boom[4] else None


def _doubt_px(track: Track) -> Floats:
    """A bucket in a trench shows below the ground that it has cut. An arm that goes down behind
    its machine meets the ground lower than where it vanishes: somewhere behind the tracks."""
    if track.contact is None:
        return np.zeros(2)
    bases = [look.rows[WHEELBASE, :4] for look in track.looks if look.rows[WHEELBASE, 4]]
    left, top, right, bottom = boxes.grown(bases[-1] if bases else track.box, 0.1)
    (x, y), height_px = track.contact, boxes.sizes(track.box)[1]
    hidden_px = (top + 2 * bottom) / 3 - y if left <= x <= right else 0
    sunk_px = max(y - track.bite[1], 0) if track.bite is not None else 0
    return np.array([sunk_px + 0.1 * height_px, max(hidden_px, 0.03 * height_px)])


def _pair(two: Floats) -> tuple[float, float]:
    return float(two[0]), float(two[1])


def _stirs(rows: Floats, changed: Pixels) -> bool:
    for x1, y1, x2, y2 in (rows[rows[:, 4] > 0, :4] / SHRINK).round().astype(int):
        if (within := changed[y1:y2, x1:x2]).size and within.mean() > 0.015:
            return True
    return False


def _without(changed: Pixels, workers: list[Track], machine: Track) -> Pixels:
    """Somebody who walks past a parked arm does not set it moving. Only those who are small
    beside the machine are left out, so that none hides an arm that does move."""
    left = changed.copy()
    for box in (w.box for w in workers if boxes.areas(w.box) < boxes.areas(machine.box) / 12):
        room = boxes.sizes(box)[1] * np.array([-0.6, -0.15, 0.6, 0.15])  # where they have just been
        x1, y1, x2, y2 = ((box + room) / SHRINK).clip(0).round().astype(int)
        left[y1:y2, x1:x2] = False
    return left


def _arm_travels(window: Floats) -> bool:
    """Whether a part of the arm has moved by a fair share of its own size in the last seconds."""
    xyxy = window[:5, _ARM, :4]
    moved = np.linalg.norm(xyxy[1:] - xyxy[0], axis=-1)
    return bool((moved > 0.1 * np.linalg.norm(boxes.sizes(xyxy[0]), axis=-1)).sum() >= 2)
