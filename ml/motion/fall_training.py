"""Teaches and scores the fall classifier, for each position that has falls."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.ndimage import uniform_filter1d
from sklearn.ensemble import GradientBoostingClassifier

from ml.media.sensors.streams import Stream
from ml.media.sensors.vocabulary import ACC
from ml.motion import falls
from ml.motion.falls import Impacts, Weights
from ml.motion.material import Labelled

LEAST_FALLS = 20
_TREES, _RATE, _COPIES = 200, 0.06, 3
_A_TRIAL_S = 120  # a longer recording is ordinary work, and is scored by the hour


@dataclass(frozen=True)
class Trial:
    group: str
    has_fall: bool
    stream: Stream
    impacts: Impacts

    @property
    def duration_s(self) -> float:
        return sum(end - start for start, end in self.stream.recorded)


def trials(recordings: Sequence[Labelled]) -> list[Trial]:
    return [
        Trial(each.group, each.has_fall, stream, falls.impacts(stream))
        for each in recordings
        for stream in each.streams
        if each.has_fall is not None and stream.kind == ACC and not stream.fault
    ]


def taught(every: Sequence[Trial]) -> dict[str, np.ndarray]:
    weights = {}
    for position in sorted({each.stream.position for each in every} - {""}):
        its = [each for each in every if each.stream.position == position]
        if sum(each.has_fall for each in its) >= LEAST_FALLS:
            rng, short = np.random.default_rng(0), [t for t in its if t.duration_s < _A_TRIAL_S]
            weights[position] = _fitted([*its, *(_varied(rng, each) for each in short * _COPIES)])
    return weights


def _varied(rng: np.random.Generator, trial: Trial) -> Trial:
    """Quicker or slower, harder or softer, on a device that may read only 4 g."""
    pace, force = np.exp(rng.normal(0, (0.1, 0.15)))
    its, most_g = trial.stream, rng.choice((4, 8))
    steady = uniform_filter1d(its.values, max(round(its.rate_hz), 1), axis=0)
    values = (steady + (its.values - steady) * force).clip(-most_g, most_g).astype(np.float32)
    stream = replace(its, times_s=its.times_s * pace, values=values)
    return replace(trial, impacts=falls.impacts(stream))


def _fitted(every: Sequence[Trial]) -> np.ndarray:
    """A fall is its trial's hardest impact. Falls, trials and work each count for a share."""
    rows: dict[str, list[np.ndarray]] = defaultdict(list)
    for each in every:
        measures = each.impacts.measures
        if each.has_fall and len(measures):
            rows["fall"].append(measures[measures[:, 0].argmax()])
        elif not each.has_fall:
            rows["work" if each.duration_s > _A_TRIAL_S else "trial"] += list(measures)
    shares = {"fall": 1, "trial": 1, "work": 2}
    given = np.array([row for its in rows.values() for row in its])
    is_fall = np.array([kind == "fall" for kind, its in rows.items() for _ in its])
    weight = np.array([shares[kind] * 300 / len(its) for kind, its in rows.items() for _ in its])
    boosted = GradientBoostingClassifier(
        n_estimators=_TREES, learning_rate=_RATE, max_depth=falls.DEPTH, min_samples_leaf=8,
        subsample=0.6, max_features=0.3, init="zero", random_state=0,
    ).fit(given, is_fall, weight)  # fmt: skip
    trees = np.zeros((_TREES, 2 ** (falls.DEPTH + 1), 5), np.float32)
    for nodes, (each,) in zip(trees, boosted.estimators_, strict=True):
        tree = each.tree_
        parts = (tree.feature.clip(0), tree.threshold, tree.children_left, tree.children_right)
        nodes[: tree.node_count] = np.column_stack([*parts, _RATE * tree.value[:, 0, 0]])
    return trees


def figures(tested: Sequence[tuple[Weights, Trial]]) -> dict[str, Any]:
    """With no check of a device's range."""
    tallies: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(int))
    for weights, trial in tested:
        if (position := trial.stream.position) not in weights:
            continue
        found, tally = falls.among(trial.impacts, weights, position), tallies[position]
        if not trial.has_fall and trial.duration_s > _A_TRIAL_S:
            tally["work_hours"] += trial.duration_s / 3600
            tally["false_falls_at_work"] += len(found)
        else:
            total, flagged = ("falls", "caught") if trial.has_fall else ("other_trials", "flagged")
            tally[total] += 1
            tally[flagged] += bool(found)
    return {
        position: {name: round(x, 1) for name, x in its.items()}
        for position, its in tallies.items()
    }
