"""A comparison of two models, in plain words."""

from dataclasses import dataclass
from typing import Any

from django.template.defaultfilters import pluralize

from apps.teaching.models import Training
from ml.datasets import BACKGROUND

_ENOUGH_CASES, _ENOUGH_GROUPS = 5, 2
_SAME = 0.03  # of F1


@dataclass(frozen=True)
class Finding:
    label: str
    outcome: str  # better, worse, same, or untested
    is_thin: bool  # too little was tested to rely on
    old: str
    new: str
    f1: float | None


def findings(training: Training) -> list[Finding]:
    found = []
    for label, its in training.comparison.get("classes", {}).items():
        true, old, new = its["true"], its["old"], its["new"]
        gain = _f1(true, new) - _f1(true, old) if true else old["wrong"] - new["wrong"]
        outcome = "better" if gain > _SAME else "worse" if gain < -_SAME else "same"
        is_thin = min(true, its["others"]) < _ENOUGH_CASES or its["groups"] < _ENOUGH_GROUPS
        if not (true or old["wrong"] or new["wrong"]):
            outcome = "untested"
        said = [_sentence(true, its["others"], each) for each in (old, new)]
        found.append(
            Finding(
                label,
                outcome,
                is_thin,
                said[0],
                said[1],
                _f1(true, new) if true and its["others"] else None,
            )
        )
    return found


def confusions(training: Training) -> list[dict[str, Any]]:
    """A grid for each model: what was there, down; what it said, across; shades from 0 to 4."""
    counted = training.comparison.get("confusions", {})
    used = {label for its in counted.values() for *pair, _ in its for label in pair}
    labels, grids = [*sorted(used - {BACKGROUND}), BACKGROUND], []
    for age in ("old", "new") if counted else ():
        counts, rows = {(true, said): count for true, said, count in counted[age]}, []
        for true in labels:
            row = [counts.get((true, said), 0) for said in labels]
            shades = [-(-4 * count // (sum(row) or 1)) for count in row]
            rows.append(
                (true, list(zip(row, shades, [said == true for said in labels], strict=True)))
            )
        grids.append({"age": age, "labels": labels, "rows": rows})
    return grids


def _f1(true: int, its: dict[str, int]) -> float:
    return 2 * its["found"] / (true + its["found"] + its["wrong"])


def _sentence(true: int, others: int, its: dict[str, int]) -> str:
    if not others:
        return f"Finds {its['found']} of {true}. False alarms were not tested"
    wrong = f"{its['wrong'] or 'no'} false alarm{pluralize(its['wrong'])}"
    return (
        f"Finds {its['found']} of {true}, with {wrong}"
        if true
        else f"{wrong.capitalize()}. Misses were not tested"
    )
