"""Skeletons in a file of which a stretch can be read alone, and as a keypoint table."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ml.detection.boxes import Floats
from ml.pose.skeletons import JOINTS, SEEN, Poses


def save(path: Path, poses: Poses) -> None:
    """A row for each time: the time, the count of people, and the joints."""
    rows = np.column_stack([poses.times_s, poses.people, poses.joints.reshape(-1, len(JOINTS) * 3)])
    np.save(path, rows.astype(np.float32))


def load(path: Path, duration_s: float, from_s: float = 0) -> Poses:
    """From `from_s` until `duration_s`."""
    rows = np.load(path, mmap_mode="r")
    rows = np.array(rows[slice(*np.searchsorted(rows[:, 0], [from_s, duration_s + 1e-3]))])
    joints = rows[:, 2:].reshape(-1, len(JOINTS), 3)
    return Poses(rows[:, 0].astype(float), joints, rows[:, 1].astype(int), duration_s)


def seen(joints: Floats) -> list[list[float] | None]:
    """One skeleton's places, with None for a joint that is unseen."""
    return [
        [round(x, 3), round(y, 3)] if score >= SEEN else None for x, y, score in joints.tolist()
    ]


def table(poses: Poses) -> Iterator[Sequence[object]]:
    yield ["time_s", *(f"{joint}_{axis}" for joint in JOINTS for axis in "xy")]
    for time_s, joints in zip(poses.times_s.tolist(), poses.joints, strict=True):
        yield [round(time_s, 3), *(cell for place in seen(joints) for cell in place or ("", ""))]
