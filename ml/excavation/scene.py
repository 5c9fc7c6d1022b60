"""From a camera's pictures to what each machine and worker is doing, and where."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from ml.detection import boxes
from ml.detection.boxes import Boxes, Floats, Pixels
from ml.detection.detector import Detector
from ml.excavation import features, tracking
from ml.excavation.boosting import Forest
from ml.excavation.classes import BREAKER, BUCKET, CABIN, FAMILIES, FOREARM, UPPER_ARM, WHEELBASE
from ml.excavation.tracking import Look, Track

LONGEST_PX = 512
EVERY_S = 0.5
STILL_FOR_S = 2.4  # so that, at one look in EVERY_S, no zone goes 3 s without the detector
_SHRINK = 2  # change is looked for in a smaller picture
_CHANGE = 12  # grey levels
_ARM = [UPPER_ARM, FOREARM, BUCKET, BREAKER]
_WORKERS = FAMILIES[1]
_UNMISTAKABLE = 0.6


@dataclass(frozen=True)
class Cue:
    """One look's evidence that one machine or worker is doing something."""

    track: Track
    kind: str
    chance: float
    point: tuple[float, float]  # on the ground, in fractions of the picture


class Scene:
    def __init__(self, detector: Detector, action: Forest | None) -> None:
        self.detector, self.action = detector, action
        self.machines: list[Track] = []
        self.workers: list[Track] = []
        self.found = Boxes()  # in pixels
        self.detected_s = -np.inf
        self.detected: Pixels | None = None  # the grey picture that `found` is from

    def see(self, time_s: float, pixels: Pixels) -> list[Cue]:
        """`pixels` is at most LONGEST_PX long. A still scene keeps its boxes."""
        small = cv2.resize(
            pixels, None, fx=1 / _SHRINK, fy=1 / _SHRINK, interpolation=cv2.INTER_AREA
        )
        grey = cv2.blur(small, (2, 2))
        is_new = self.detected is None or self.detected.shape != grey.shape
        before = grey if self.detected is None or is_new else self.detected
        red, green, blue = cv2.split(cv2.absdiff(grey, before))
        changed = cv2.max(red, cv2.max(green, blue)) > _CHANGE
        if is_new or changed.sum() >= 6 or time_s - self.detected_s >= STILL_FOR_S:
            self.found = self.detector.look(pixels, LONGEST_PX, tracking.FAINT)
            self.detected, self.detected_s = grey, time_s
        size = np.array(pixels.shape[1::-1])
        cues = [*self._machine_cues(time_s, changed), *self._worker_cues(time_s, changed)]
        return [Cue(*cue[:3], tuple((cue[3] / size).clip(0, 1).tolist())) for cue in cues]

    def _machine_cues(
        self, time_s: float, changed: Pixels
    ) -> Iterator[tuple[Track, str, float, Floats]]:
        seen, unseen = tracking.follow(self.machines, tracking.machines(self.found), time_s)
        self.machines = seen + unseen
        for track, rows in zip(seen, tracking.parts_of(seen, self.found), strict=True):
            track.add(Look(time_s, rows, _stirs(rows[_ARM], changed)))
            track.contact = point = ground_contact(track)
            if self.action is None or point is None:
                continue
            recent = track.since(time_s - 4)
            is_working = sum(look.is_stirring for look in recent) >= 2
            scores = np.mean([look.rows[:, 4] for look in recent], 0)
            window = window_of(track)
            chance = float(self.action.chance(features.of_window(window))[0]) if is_working else 0
            yield (
                track,
                "breaking" if scores[BREAKER] > scores[BUCKET] else "digging",
                chance,
                point,
            )
            is_unclear = (
                max(scores[[CABIN, WHEELBASE]]) < 0.2 or max(scores[[UPPER_ARM, FOREARM]]) < 0.1
            )
            is_moving = is_working and is_unclear and _arm_travels(window[0])
            yield track, "machine_in_zone", float(is_moving), point

    def _worker_cues(
        self, time_s: float, changed: Pixels
    ) -> Iterator[tuple[Track, str, float, Floats]]:
        people = self.found.of(_WORKERS)
        seen, unseen = tracking.follow(self.workers, people.xyxy, time_s)
        self.workers = seen + unseen
        for track, box, label, score in zip(seen, *vars(people).values(), strict=True):
            rows = np.array([[*box, score]])
            track.add(Look(time_s, rows, _stirs(rows, changed)))
            # A sack or a rock can look a little like a crouching worker, but it never stirs.
            is_alive = score >= _UNMISTAKABLE or sum(look.is_stirring for look in track.looks) >= 3
            for kind in ("crouching", "earth_rod"):
                yield track, kind, float(score * (label == kind and is_alive)), boxes.feet(box)


def window_of(track: Track) -> Floats:
    """(1, steps, parts, 5)"""
    times_s = np.array([look.time_s for look in track.looks])
    return features.steps(times_s, np.array([look.rows for look in track.looks]), times_s[-1:])


def ground_contact(track: Track) -> Floats | None:
    """Where the tool, or else the forearm that goes down to it, has just been lowest.

    A bucket on its way up passes over ground that it is not digging, so its newest place will not
    do. With both out of view, their last place stands, or else the foot of the boom.
    """
    ends = []
    for look in track.looks:
        tool = BUCKET if look.rows[BUCKET, 4] >= look.rows[BREAKER, 4] else BREAKER
        if (seen := look.rows[[tool, FOREARM]])[:, 4].any():
            ends.append((look.time_s, boxes.feet(seen[seen[:, 4] > 0][0, :4])))
    latest = [point for time_s, point in ends if time_s >= ends[-1][0] - 1.5]
    if latest or track.contact is not None:
        return max(latest, key=lambda point: point[1], default=track.contact)
    boom = track.looks[-1].rows[UPPER_ARM]
    return boxes.feet(boom[:4]) if boom[4] else None


def _stirs(rows: Floats, changed: Pixels) -> bool:
    for x1, y1, x2, y2 in (rows[rows[:, 4] > 0, :4] / _SHRINK).round().astype(int):
        if (within := changed[y1:y2, x1:x2]).size and within.mean() > 0.015:
            return True
    return False


def _arm_travels(window: Floats) -> bool:
    """Whether a part of the arm has moved by a fair share of its own size in the last seconds."""
    xyxy = window[:5, _ARM, :4]
    moved = np.linalg.norm(boxes.centres(xyxy[1:]) - boxes.centres(xyxy[0]), axis=-1)
    return bool((moved > 0.2 * np.linalg.norm(boxes.sizes(xyxy[0]), axis=-1)).sum() >= 2)
