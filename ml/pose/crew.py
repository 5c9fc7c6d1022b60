"""Follows several people from frame to frame, and picks out the one who is doing the work."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d
from scipy.optimize import linear_sum_assignment

from ml.detection import boxes
from ml.detection.boxes import Floats
from ml.pose import skeletons
from ml.pose.skeletons import ARMS, JOINTS, NECK, SEEN, Poses

LOST_AFTER_S = 2
_JUDGED_OVER_S = 6
_TAKES_OVER = 1.6  # times as busy as the one who is being followed
_LEAST_JOINTS = 4
_MOST_FOLLOWED = 200  # or a table of joints that leap about would take hours


@dataclass(frozen=True)
class Frame:
    time_s: float
    skeletons: Floats  # (people, 18, 3)
    people: int  # with those who have no skeleton


@dataclass(eq=False)
class _Person:
    frames: list[int] = field(default_factory=list)
    joints: list[Floats] = field(default_factory=list)
    box: Floats = field(default_factory=lambda: np.zeros(4))
    seen_s: float = 0


def follow(frames: Iterable[Frame], duration_s: float | None = None) -> Poses:
    times_s, counts, everybody, present = [], [], list[_Person](), list[_Person]()
    for number, frame in enumerate(frames):
        times_s.append(frame.time_s)
        counts.append(frame.people)
        present = [each for each in present if frame.time_s - each.seen_s <= LOST_AFTER_S]
        if len(present) > _MOST_FOLLOWED:
            present = sorted(present, key=lambda each: each.seen_s)[-_MOST_FOLLOWED:]
        found = [each for each in skeletons.with_neck(frame.skeletons) if is_somebody(each)]
        outlines = np.array([skeletons.box(each) for each in found]).reshape(-1, 4)
        known = _matches(outlines, np.array([each.box for each in present]).reshape(-1, 4))
        for index, joints in enumerate(found):
            if index not in known:
                known[index] = len(present)
                present.append(_Person())
                everybody.append(present[-1])
            person = present[known[index]]
            person.frames.append(number)
            person.joints.append(joints)
            person.box, person.seen_s = outlines[index], frame.time_s
    times = np.array(times_s)
    return Poses(
        times, _worker(times, everybody), _steady(times, counts), duration_s or ends_s(times)
    )


def is_somebody(joints: Floats) -> bool:
    return bool((joints[:, 2] >= SEEN).sum() >= _LEAST_JOINTS)


def _matches(new: Floats, old: Floats) -> dict[int, int]:
    """Which of the earlier boxes each new one is."""
    if not (len(new) and len(old)):
        return {}
    overlap = boxes.iou(_square(new), _square(old))
    pairs = zip(*linear_sum_assignment(overlap, maximize=True), strict=True)
    return {int(a): int(b) for a, b in pairs if overlap[a, b] > 0.1}


def ends_s(times_s: Floats) -> float:
    return float(times_s[-1] + (np.median(np.diff(times_s)) if len(times_s) > 1 else 0))


def _square(xyxy: Floats) -> Floats:
    """Somebody seen from the side has a box too thin to overlap the last."""
    half = boxes.sizes(xyxy).max(-1, keepdims=True) / 2
    return np.hstack([boxes.centres(xyxy) - half, boxes.centres(xyxy) + half])


def _worker(times_s: Floats, everybody: list[_Person]) -> Floats:
    """The one whose arms are busiest, and who looks largest. They keep the part while hidden."""
    joints = np.zeros((len(times_s), len(JOINTS), 3), np.float32)
    rivals: list[dict[_Person, tuple[float, int]]] = [{} for _ in times_s]
    for person in everybody:
        for index, effort in enumerate(_effort(times_s[person.frames], np.array(person.joints))):
            rivals[person.frames[index]][person] = effort, index
    worker, effort, seen_s = None, 0.0, -np.inf
    for number, its in enumerate(rivals):
        if worker and worker in its:
            effort, seen_s = its[worker][0], times_s[number]
        elif times_s[number] - seen_s > LOST_AFTER_S or (worker and worker.frames[-1] < number):
            worker, effort = None, 0
        if its and its[best := max(its, key=lambda each: its[each])][0] >= _TAKES_OVER * effort:
            worker, effort, seen_s = best, its[best][0], times_s[number]
        if worker and worker in its:
            joints[number] = worker.joints[its[worker][1]]
    return joints


def _effort(times_s: Floats, joints: Floats) -> Floats:
    """How far the arms move against the body, in pixels a second, with a little for sheer size."""
    arms = joints[:, ARMS, :2] - joints[:, [NECK], :2]
    is_seen = joints[:, ARMS, 2] >= SEEN
    before = np.searchsorted(times_s, times_s - 0.3, "right").clip(1) - 1  # jitter averages out
    moved = np.linalg.norm(arms - arms[before], axis=-1) * (is_seen & is_seen[before])
    speed = moved.mean(1) / np.maximum(times_s - times_s[before], 0.3)
    size = np.array([boxes.sizes(skeletons.box(each)).max() for each in joints])
    return uniform_filter1d(speed + 0.05 * size, _frames_in(times_s, _JUDGED_OVER_S))


def _steady(times_s: Floats, counts: list[int]) -> np.ndarray:
    """Somebody who is found for a moment only was probably never there."""
    return median_filter(np.array(counts, int), _frames_in(times_s, 0.5) | 1)


def _frames_in(times_s: Floats, seconds: float) -> int:
    usual_s = np.median(np.diff(times_s)) if len(times_s) > 1 else seconds
    return int(np.clip(round(seconds / max(usual_s, 1e-3)), 1, len(times_s)))
