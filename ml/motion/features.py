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
        return np.concatenate([steady, _movement(scaled), sizes], -1, dtype=np.float32)
    windows = windows.clip(-spec.range_g, spec.range_g)
    is_known = hanging.any(1, keepdims=True)
    upright = _upright(windows, unit(np.where(is_known, hanging, windows.mean(1))), is_known)
    size = np.linalg.norm(windows, axis=-1, keepdims=True)
    flag = np.broadcast_to(is_known[:, None], size.shape)
    moving = _movement(np.concatenate([upright, size], -1))
    return np.concatenate([upright, moving, flag], -1, dtype=np.float32)


def unit(vectors: Vectors) -> Vectors:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def _movement(windows: NDArray[np.floating]) -> NDArray[np.floating]:
    return np.arcsinh((windows - windows.mean(1, keepdims=True)) / _SLIGHT) / 2


def _upright(windows: Signal, down: Vectors, is_known: NDArray[np.bool_]) -> NDArray[np.floating]:
    """x is where gravity leans, or else where it moves most. Skew settles each sign."""
    along = windows @ down[..., None]
    across = windows - along * down[:, None]
    moving = across - across.mean(1, keepdims=True)
    widest = np.linalg.eigh(moving.transpose(0, 2, 1) @ moving)[1][..., -1]
    x = unit(np.where(is_known, across.mean(1), widest))
    level = windows @ np.stack([x, np.cross(down, x)], -1)
    centred = level - level.mean(1, keepdims=True)
    signs = np.where((centred * centred * centred).sum(1) < 0, -1, 1).astype(np.float32)
    signs[is_known[:, 0], 0] = 1
    return np.concatenate([level * signs[:, None], along], -1)
