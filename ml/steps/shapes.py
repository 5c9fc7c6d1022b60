"""The networks that a model of work steps may have, and the check of a card from elsewhere.

The web process imports this, so it imports none of the model's libraries.
"""

from typing import Any

from ml import tables
from ml.cards import Card
from ml.datasets import BACKGROUND
from ml.errors import BadInputError
from ml.steps.methods import MAX_STEPS, UNKNOWN

# The paper's ten units; or two members, each a narrow one and then units over the whole body.
PAPER = {
    "members": 1, "graph": [64] * 4 + [128] * 3 + [256] * 3, "taps": 9, "body": 0, "dropout": 0.5
}  # fmt: skip
SMALL = {"members": 2, "graph": [8], "taps": 3, "body": 48, "dropout": 0.15}
_THRESHOLDS = {"unknown", "switch", "pause_s", "goes", "background"}
_LONGEST_NAME, _LONGEST_NOTICE, _LARGEST = 100, 1000, 1000


def check(card: Card) -> None:
    """A card is JSON, so any field can hold anything."""
    order = card.input.get("order") if isinstance(card.input, dict) else None
    fields = {
        "name": _is_text(card.name, _LONGEST_NAME) and card.name.strip(),
        "notice": _is_text(card.notice, _LONGEST_NOTICE),
        "network": repr(card.network) in (repr(SMALL), repr(PAPER)),  # as 16.0 == 16
        "labels": _are_steps(card.labels) and len(set(card.labels)) == len(card.labels),
        "order": _are_steps(order)
        and _are_steps(card.labels)
        and set(order or ()) <= {*card.labels},
        "thresholds": _are_thresholds(card.thresholds),
    }
    if wrong := [field for field, is_sane in fields.items() if not is_sane]:
        raise BadInputError(
            f"The card is not one that `siteportal train steps` writes. Check its {wrong[0]}."
        )


def _is_text(value: Any, longest: int) -> bool:
    return isinstance(value, str) and len(value) <= longest and value.isprintable()


def _are_steps(names: Any) -> bool:
    return (
        isinstance(names, list)
        and 0 < len(names) <= MAX_STEPS
        and all(_is_text(name, _LONGEST_NAME) and name == tables.name(name) for name in names)
        and not {"", BACKGROUND, UNKNOWN} & set(names)
    )


def _are_thresholds(values: Any) -> bool:
    return (
        isinstance(values, dict)
        and values.keys() == _THRESHOLDS
        and all(type(value) in (int, float) and 0 <= value <= _LARGEST for value in values.values())
    )
