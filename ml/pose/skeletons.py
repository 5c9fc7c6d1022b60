"""One person's joints over time, in the paper's 18-joint layout (OpenPose's COCO order)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ml.detection.boxes import Floats

JOINTS = (
    "nose", "neck",
    "right_shoulder", "right_elbow", "right_wrist", "left_shoulder", "left_elbow", "left_wrist",
    "right_hip", "right_knee", "right_ankle", "left_hip", "left_knee", "left_ankle",
    "right_eye", "left_eye", "right_ear", "left_ear",
)  # fmt: skip
BODY = 14  # the joints before the face's
NECK, SHOULDERS, HIPS = 1, [2, 5], [8, 11]
ARMS = [3, 4, 6, 7]
PARENTS = (1, 1, 1, 2, 3, 1, 5, 6, 1, 8, 9, 1, 11, 12, 0, 0, 14, 15)
MIRRORED = (0, 1, 5, 6, 7, 2, 3, 4, 11, 12, 13, 8, 9, 10, 15, 14, 17, 16)
SEEN = 0.1  # a joint that scores less is a guess


@dataclass(frozen=True)
class Poses:
    """Of whoever is doing the work. A time at which nobody is has scores of 0."""

    times_s: Floats  # (n,), rising
    joints: Floats  # (n, 18, 3): x, y downward, and score
    people: NDArray[np.int_]  # (n,): how many were in view
    duration_s: float


def with_neck(joints: Floats) -> Floats:
    """COCO has none: it lies between the shoulders."""
    shoulders, whole = joints[..., SHOULDERS, :], joints.copy()
    between = np.concatenate([shoulders[..., :2].mean(-2), shoulders[..., 2:].min(-2)], -1)
    whole[..., NECK, :] = np.where(joints[..., NECK, 2:] >= SEEN, joints[..., NECK, :], between)
    return whole


def box(joints: Floats) -> Floats:
    """Round the joints that are seen of one skeleton."""
    seen = joints[joints[:, 2] >= SEEN, :2]
    return np.concatenate([seen.min(0), seen.max(0)])
