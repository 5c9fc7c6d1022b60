"""When a device lay on a bench. Even somebody who sits still moves now and then."""

import numpy as np

from ml import spans
from ml.media.sensors.vocabulary import ACC
from ml.motion.signals import Resampled, Spec

STILL_FOR_S = 300
_SHORT_S = 20  # a stretch that is still throughout needs only this
_FROZEN_S = 120  # of the very same reading
_BLOCK_S = 5
_STILL_G, _DRIFT_G = 0.013, 0.03


def not_worn(signal: Resampled, spec: Spec) -> list[tuple[int, int]]:
    """In samples."""
    axes = np.repeat([kind == ACC for _, kind in spec.sensors], 3)
    size, found = _BLOCK_S * signal.rate_hz, []
    for start, end in signal.runs if axes.any() else ():
        if (count := (end - start) // size) * _BLOCK_S < _SHORT_S:
            continue
        blocks = signal.values[start : start + count * size, axes].reshape(count, size, -1)
        means = blocks.mean(1)
        is_still = blocks.std(1).max(1) < _STILL_G
        is_still &= np.abs(np.diff(means, axis=0, prepend=means[:1])).max(1) < _DRIFT_G
        is_frozen = np.ptp(blocks, axis=1).max(1) < 1e-6
        lying = [
            (first, last)
            for mask, least_s in ((is_still, STILL_FOR_S), (is_frozen, _FROZEN_S))
            for first, last in spans.runs(mask)
            if (last - first) * _BLOCK_S >= least_s or last - first == count
        ]
        found += [
            (start + int(first) * size, end if last == count else start + int(last) * size)
            for first, last in spans.union(lying)
        ]
    return found
