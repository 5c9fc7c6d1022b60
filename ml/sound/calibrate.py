"""Chooses each class's upper threshold, from trials on recordings that the model never heard."""

from collections.abc import Sequence

import numpy as np

from ml.sound.evaluate import Results
from ml.sound.trials import Trial

MOST_FLAGGED = 0.1  # of background recordings
_CHOICES = np.linspace(0.55, 0.95, 17).round(3).tolist()
_CENTRE, _PULL = 0.7, 3  # a few clips must not drag a class to an extreme
_FLAG_COSTS = (0, 0.5, 1, 2, 4, 8, 16)


def upper_thresholds(trials: Sequence[Trial], labels: Sequence[str]) -> dict[str, float]:
    """For the best sum of tagging and segment F1 that flags little enough background."""
    tried = {high: Results().add(trials, dict.fromkeys(labels, high)) for high in _CHOICES}

    def best(label: str, flag_cost: float) -> float:
        def merit(high: float) -> float:
            results = tried[high]
            f1 = (results.tags.f1(label) or 0) + (results.segments.f1(label) or 0)
            return f1 - flag_cost * (results.flagged(label) or 0) - _PULL * (high - _CENTRE) ** 2

        return max(tried, key=merit)

    for flag_cost in _FLAG_COSTS:
        chosen = {label: best(label, flag_cost) for label in labels}
        if (Results().add(trials, chosen).flagged() or 0) <= MOST_FLAGGED:
            break
    return chosen
