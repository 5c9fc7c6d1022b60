"""Joints as the network sees them: ten times a second, from the hips, in the body's own size.

So neither the frame rate, nor the picture's size, nor where the person stands is left in them.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ml.detection.boxes import Floats
from ml.pose.skeletons import ARMS, BODY, HIPS, MIRRORED, NECK, PARENTS, SEEN, Poses

RATE_HZ = 10
BRIDGED_S = 1.2  # a joint that is hidden for less is filled in
CHANNELS = 9
# Each bone's usual length in trunks, by the joint at its far end. Others say little of size.
_BONES = {3: 0.55, 6: 0.55, 8: 1.02, 11: 1.02, 9: 0.85, 12: 0.85, 10: 0.85, 13: 0.85}
_SIZED_OVER_S = 10
_FASTEST = 0.5  # trunks in a frame: more is a cut, or another person


@dataclass(frozen=True)
class Motion:
    """On the even grid, from time 0. NaN where a joint is unseen."""

    places: Floats  # (frames, 14, 2), from the hips, in trunks
    travel: Floats  # (frames, 2): how far the hips have moved since the last frame
    is_recorded: NDArray[np.bool_]
    people: NDArray[np.int_]

    def __len__(self) -> int:
        return len(self.places)

    @property
    def is_seen(self) -> NDArray[np.bool_]:
        """(frames, 14)"""
        return np.isfinite(self.places[..., 0])

    @property
    def is_in_view(self) -> NDArray[np.bool_]:
        """Whether enough is seen to tell a step by: half of the body, and half of the arms."""
        return (self.is_seen.mean(1) >= 0.5) & (self.is_seen[:, ARMS].mean(1) >= 0.5)


def motion(poses: Poses) -> Motion:
    grid_s = np.arange(max(round(poses.duration_s * RATE_HZ), 1)) / RATE_HZ
    joints = np.stack(
        [_resampled(poses.times_s, poses.joints[:, each], grid_s) for each in range(BODY)], 1
    )
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        hips, size = np.nanmean(joints[:, HIPS], 1), _size(joints)
    hips = np.where(np.isnan(hips), joints[:, NECK] + size[:, None] * (0, 1), hips)
    travel = np.nan_to_num(np.diff(hips, axis=0, prepend=hips[:1]) / size[:, None])
    travel[np.hypot(*travel.T) > _FASTEST] = 0
    nearest = np.searchsorted(poses.times_s, grid_s + 1e-6).clip(1) - 1
    return Motion(
        ((joints - hips[:, None]) / size[:, None, None]).astype(np.float32),
        travel.astype(np.float32),
        _is_bridged(poses.times_s, grid_s),
        poses.people[nearest],
    )


def channels(places: Floats, travel: Floats) -> Floats:
    """(frames, 14, 9): each joint's place, bone and speed, the hips' speed, and if it is seen."""
    speed = np.diff(places, axis=0, prepend=places[:1]).clip(-_FASTEST, _FASTEST)
    bones = places - places[:, PARENTS[:BODY]]
    hips = np.broadcast_to(travel[:, None], places.shape)
    whole = np.concatenate([places, 2 * bones, 8 * speed, 8 * hips, places[..., :1] * 0 + 1], -1)
    return np.nan_to_num(whole).clip(-5, 5).astype(np.float32)


def mirrored(places: Floats, travel: Floats) -> tuple[Floats, Floats]:
    flip = np.array([-1, 1], np.float32)
    return places[:, MIRRORED[:BODY]] * flip, travel * flip


def _resampled(times_s: Floats, joint: Floats, grid_s: Floats) -> Floats:
    is_seen = joint[:, 2] >= SEEN
    if not is_seen.any():
        return np.full((len(grid_s), 2), np.nan)
    placed = np.column_stack(
        [np.interp(grid_s, times_s[is_seen], axis) for axis in joint[is_seen].T[:2]]
    )
    return np.where(_is_bridged(times_s[is_seen], grid_s)[:, None], placed, np.nan)


def _is_bridged(times_s: Floats, grid_s: Floats) -> NDArray[np.bool_]:
    """Close to a sample, or between two that are not far apart."""
    edges_s = np.concatenate([[-np.inf], times_s, [np.inf]])
    after = np.searchsorted(edges_s, grid_s)
    before_s, after_s = grid_s - edges_s[after - 1], edges_s[after] - grid_s
    return (np.minimum(before_s, after_s) < 0.25) | (before_s + after_s <= BRIDGED_S)


def _size(joints: Floats) -> Floats:
    """The trunk's length in pixels. A bone that points at the camera looks short, never long."""
    ends = list(_BONES)
    lengths = np.linalg.norm(joints[:, ends] - joints[:, np.take(PARENTS, ends)], axis=-1)
    each_frame, half = np.nanmean(lengths / list(_BONES.values()), 1), _SIZED_OVER_S * RATE_HZ // 2
    windows = sliding_window_view(np.pad(each_frame, half, constant_values=np.nan), 2 * half + 1)
    ranked = np.sort(windows[::RATE_HZ], 1)  # NaN comes last
    sizes = ranked[np.arange(len(ranked)), (0.7 * np.isfinite(ranked).sum(1)).astype(int)]
    if not (is_known := sizes > 0).any():
        return np.full(len(joints), np.nan)
    return np.interp(np.arange(len(joints)), np.flatnonzero(is_known) * RATE_HZ, sizes[is_known])
