"""Time in which a step could have been done unseen, and why."""

import numpy as np
from numpy.typing import NDArray

from ml import spans
from ml.pose.skeletons import ARMS
from ml.steps.features import RATE_HZ, Motion
from ml.steps.verdicts import Blind, Kind

CROWD = 4  # people
_LEAST_UNKNOWN_S = 1.0


def of(motion: Motion, is_unknown: NDArray[np.bool_] | None = None) -> list[Blind]:
    """All but unknown movement can be told with no model."""
    causes: dict[Kind, NDArray[np.bool_]] = {
        "gap": ~motion.is_recorded,
        "crowd": motion.people >= CROWD,
        "nobody": (motion.people == 0) & ~motion.is_seen.any(1),
    }
    if is_unknown is not None:
        is_part = (motion.is_seen[:, ARMS].sum(1) < 2) | (motion.is_seen.sum(1) < 7)
        causes |= {"part_seen": is_part, "unknown": is_unknown}
    blind, is_taken = [], np.zeros(len(motion), bool)
    for kind, is_so in causes.items():
        for start, end in spans.runs(is_so & ~is_taken):
            if kind != "unknown" or end - start >= _LEAST_UNKNOWN_S * RATE_HZ:
                blind.append(Blind(kind, start / RATE_HZ, end / RATE_HZ))
        is_taken |= is_so
    return sorted(blind, key=lambda each: each.start_s)
