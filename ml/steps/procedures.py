"""Each procedure has a network of its own, so that learning one costs another nothing."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from ml.cards import Card
from ml.steps.runs import Run


@dataclass(frozen=True)
class Procedure:
    labels: list[str]
    order: list[str]
    thresholds: dict[str, float]
    digest: str = ""  # of the runs that it was learnt from


def on(card: Card) -> list[Procedure]:
    """The first is described by the card's own fields."""
    others = [Procedure(**each) for each in card.input.get("others", ())]
    labels = [x for x in card.labels if not any(x in each.labels for each in others)]
    digest = card.recipe.get("digest", "")
    return [Procedure(labels, card.input["order"], card.thresholds, digest), *others]


def prefix(number: int) -> str:
    """Of its arrays in a weights file."""
    return f"{number}." if number else ""


def apart(runs: Sequence[Run], known: Sequence[str] = ()) -> list[list[Run]]:
    """Steps that share a run are one procedure's. Those that share none go with the first."""
    families: list[set[str]] = []
    for steps in (set(run.order) for run in runs if len(set(run.order)) > 1):
        kin = [each for each in families if each & steps]
        families = [*(each for each in families if each not in kin), steps.union(*kin)]
    families.sort(key=lambda each: (each.isdisjoint(known), min(each)))
    others = families[1:]
    first = [run for run in runs if all(each.isdisjoint(run.order) for each in others)]
    return [first, *([run for run in runs if each >= set(run.order)] for each in others)]


def digest(runs: Sequence[Run], steps: int) -> str:
    parts = (run.poses.joints.tobytes() + repr(run.spans).encode() for run in runs)
    each = sorted(hashlib.sha256(part).hexdigest() for part in parts)
    return hashlib.sha256(repr((each, steps)).encode()).hexdigest()
