"""Windows as the network sees them.

A lone accelerometer is turned so that nothing depends on how it was strapped on. Its z axis
becomes the way that the arm hangs while its wearer walks, which tells a raised arm from a lowered
one. Until some walking has been seen, it becomes the window's own way down.
"""

import numpy as np
from numpy.typing import NDArray

from ml.media.sensors.vocabulary import MAG
from ml.motion.signals import Signal, Spec

Vectors = NDArray[np.floating]  # (windows, 3)

_SLIGHT = 0.05  # of a channel's usual size: smaller movements are magnified


def channels(spec: Spec) -> int:
    return 8 if spec.is_any_way else 7 * len(spec.sensors)


def of(windows: Signal, spec: Spec, hanging: Vectors, scales: NDArray[np.floating]) -> Signal:
    """`hanging` is zero where it is not known. `scales` holds each channel's usual size."""
    if not spec.is_any_way:
        scaled = windows / scales
        sizes = np.linalg.norm(scaled.reshape(*scaled.shape[:2], -1, 3), axis=-1)
        # Which way a magnetometer points says where somebody faces, not what they do.
        steady = scaled * np.repeat([kind != MAG for _, kind in spec.sensors], 3)
        return np.concatenate([steady, _movement(scaled, 1), sizes], -1, dtype=np.float32)
    axes = np.ascontiguousarray(windows.mT).clip(-spec.range_g, spec.range_g)  # sums run along rows
    is_known = hanging.any(1, keepdims=True)
    upright, size = _upright(axes, hanging, is_known), np.sqrt((axes * axes).sum(1, keepdims=True))
    flag = np.broadcast_to(is_known[:, None], size.shape)
    moving = _movement(np.concatenate([upright, size], 1), -1)
    return np.concatenate([upright, moving, flag], 1, dtype=np.float32).mT


def unit(vectors: Vectors) -> Vectors:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def _movement(windows: NDArray[np.floating], time: int) -> NDArray[np.floating]:
    return np.arcsinh((windows - windows.mean(time, keepdims=True)) / _SLIGHT) / 2


def _upright(axes: Signal, hanging: Vectors, is_known: NDArray[np.bool_]) -> NDArray[np.floating]:
    """x is where gravity leans, or else where it moves most. Skew settles each sign."""
    mean = axes.mean(2, keepdims=True)
    down = unit(np.where(is_known, hanging, mean[..., 0]))
    level = np.eye(3, dtype=down.dtype) - down[..., None] * down[:, None]
    moving = level @ (axes - mean)
    widest = np.linalg.eigh(moving @ moving.mT)[1][..., -1]
    x = unit(np.where(is_known, (level @ mean)[..., 0], widest))
    turn = np.stack([x, np.cross(down, x), down], 1)
    swings = turn[:, :2] @ moving
    is_backwards = (swings * swings * swings).sum(2) < 0
    is_backwards[is_known[:, 0], 0] = False
    turn[:, :2][is_backwards] *= -1
    return turn @ axes
