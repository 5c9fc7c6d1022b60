"""The paper's features of a machine's last five seconds, made independent of where it stands.

Lengths are in units of the machine's own size, positions are from its base, and the picture is
mirrored so that the arm points right. Added to them are the box of the whole machine,
which outlasts those of hidden parts, and a step from eight seconds ago, for slow machines.
"""

import warnings

import numpy as np

from ml.detection import boxes
from ml.detection.boxes import Floats
from ml.excavation.classes import BREAKER, BUCKET, CABIN, FOREARM, UPPER_ARM, WHEELBASE, WHOLE

AGO_S = np.array([0, 1, 2, 3, 4, 8])
_USUAL_DIAGONAL_M = np.array([2.4, 4.2, 3.2, 4.0, 1.7, 1.5, 8.0])
_PAPERS_STEPS = slice(5)


def steps(times_s: Floats, rows: Floats, nows_s: Floats) -> Floats:
    """Looks, (n,) and (n, parts, 5) -> for each now, (steps, parts, 5), with NaN for no box.

    A step is the mean of the looks in its second, which steadies the detector's boxes. Where a
    busy watcher took no look in that second, the nearest ones stand in.
    """
    age_s = nows_s[:, None, None] - times_s
    off_s = np.abs(age_s - AGO_S[:, None] - 0.25)
    weight = ((off_s <= 0.51) + 1e-3 * (off_s <= 1.3)) * (age_s >= 0)
    scores = rows[..., 4]
    total = weight @ scores
    with np.errstate(invalid="ignore"):
        xyxy = np.tensordot(weight, rows[..., :4] * scores[..., None], 1) / total[..., None]
    score = total / np.maximum(weight.sum(-1, keepdims=True), 1e-9)
    xyxy[score < 0.01] = np.nan
    return np.concatenate([xyxy, score[..., None]], -1)


def of_window(windows: Floats) -> Floats:
    """(n, steps, parts, 5) -> (n, features), each from -1 to 1. What was not seen is -1."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        xyxy, scores = _normalised(windows[..., :4]), windows[..., 4]
        return _scaled([*_posture(xyxy[:, 0], scores[:, 0]), *_movement(xyxy, scores)])


def of_frame(windows: Floats) -> Floats:
    """The paper's baseline: the same, from the newest step alone."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return _scaled(_posture(_normalised(windows[:, :1, :, :4])[:, 0], windows[:, 0, :, 4]))


def _scaled(columns: list[Floats]) -> Floats:
    flat = np.hstack([column.reshape(len(column), -1) for column in columns])
    return np.nan_to_num(flat / (1 + np.abs(flat)), nan=-1).astype(np.float32)


def _normalised(xyxy: Floats) -> Floats:
    usual = np.nanmean(xyxy[:, _PAPERS_STEPS], 1)
    shares = np.linalg.norm(boxes.sizes(usual), axis=-1) / _USUAL_DIAGONAL_M
    unit = np.nanmean(shares, 1)[:, None, None, None] * 2
    anchors = boxes.feet(usual)[:, [WHEELBASE, CABIN, WHOLE, UPPER_ARM, FOREARM, BUCKET, BREAKER]]
    origin = anchors[np.arange(len(usual)), np.isfinite(anchors[..., 0]).argmax(1)]
    placed = (xyxy - np.tile(origin, 2)[:, None, None]) / unit
    points_left = np.nanmean(boxes.centres(placed)[:, :, [UPPER_ARM, FOREARM], 0], (1, 2)) < 0
    placed[points_left] = placed[points_left][..., [2, 1, 0, 3]] * (-1, 1, -1, 1)
    return placed


def _posture(xyxy: Floats, scores: Floats) -> list[Floats]:
    """From one step: (n, parts, 4) and (n, parts)"""
    centres, sizes = boxes.centres(xyxy), boxes.sizes(xyxy)
    areas = sizes.prod(-1)
    tool_to_forearm = centres[:, [BUCKET, BREAKER]] - centres[:, FOREARM, None]
    return [
        *(centres, sizes, scores, xyxy[..., 1], xyxy[..., 3], sizes[..., 0] / sizes[..., 1]),
        np.linalg.norm(centres[:, 1:] - centres[:, CABIN, None], axis=-1),
        scores[:, BUCKET] - scores[:, BREAKER],
        *(tool_to_forearm, np.linalg.norm(tool_to_forearm, axis=-1)),
        np.nansum(areas[:, :WHOLE], 1),
        np.nansum(areas[:, [UPPER_ARM, FOREARM]], 1) / areas[:, CABIN],
        # How high the arm is, against the cabin, which is the one part of known height.
        (xyxy[:, [UPPER_ARM, FOREARM, BUCKET, WHOLE], 1::2] - xyxy[:, CABIN, None, 1::2]),
        xyxy[:, BUCKET, 3] - xyxy[:, FOREARM, 3],
    ]


def _movement(xyxy: Floats, scores: Floats) -> list[Floats]:
    """From all steps: (n, steps, parts, 4) and (n, steps, parts)"""
    centres, sizes = boxes.centres(xyxy), boxes.sizes(xyxy)
    # A drifting camera moves every part alike, so the arm is measured from the base.
    base = np.nanmean(centres[:, :1, [CABIN, WHEELBASE]] - centres[:, :, [CABIN, WHEELBASE]], 2)
    steady = xyxy + np.tile(np.nan_to_num(base), 2)[:, :, None]
    shape = np.concatenate([boxes.centres(steady)[..., :1], steady[..., 1::2], sizes], -1)
    hops = np.linalg.norm(np.diff(centres[:, _PAPERS_STEPS], axis=1), axis=-1)
    motility = np.nanmean(hops, 1)
    arm = np.nanmean(motility[:, [UPPER_ARM, FOREARM, BUCKET, BREAKER]], 1)
    apart = np.linalg.norm(centres[:, :, 1:] - centres[:, :, CABIN, None], axis=-1)
    on_base = centres[:, :, CABIN] - centres[:, :, WHEELBASE]
    lowest = np.nanmax(xyxy[..., 3][:, :, [FOREARM, BUCKET, BREAKER]], 2)
    return [
        shape[:, :1] - shape[:, [1, 2, 4, 5]],
        shape[:, 2, [UPPER_ARM, FOREARM, BUCKET]] - shape[:, 4, [UPPER_ARM, FOREARM, BUCKET]],
        np.linalg.norm(base[:, [2, 4, 5]], axis=-1),
        np.linalg.norm(on_base[:, :1] - on_base[:, [2, 4, 5]], axis=-1),
        *(motility, arm, arm[:, None] - motility[:, [CABIN, WHEELBASE]]),
        arm[:, None] / (motility[:, [CABIN, WHEELBASE]] + 0.01),
        np.nanmean(np.abs(np.diff(sizes[:, _PAPERS_STEPS], axis=1)).sum(-1), 1),
        *(scores[:, _PAPERS_STEPS].mean(1), scores[:, 0] - scores[:, 4], scores[:, 5]),
        apart[:, :1] - apart[:, [2, 4]],
        np.nanmax(np.abs(shape[:, 1:4, CABIN] - shape[:, :1, CABIN]), (1, 2)),
        np.nanmax(xyxy[:, :, WHOLE, 1], 1) - xyxy[:, 0, WHOLE, 1],
        np.nanmin(xyxy[:, :, WHOLE, 1], 1) - xyxy[:, 0, WHOLE, 1],
        *(lowest, np.nanmin(lowest[:, :3], 1), np.nanmax(lowest, 1) - lowest[:, 0]),
    ]
