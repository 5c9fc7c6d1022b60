"""The check of a model from elsewhere.

A model is numbers and a JSON card, and nothing in it is ever run. The card only chooses among
networks that are written here, so it can name no file, address or module.
"""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from ml import cards, tables
from ml.cards import Card, Model
from ml.errors import BadInputError
from ml.media.sensors.vocabulary import ACC, GYRO, LINEAR, MAG, POSITIONS
from ml.steps import procedures, shapes
from ml.teaching.senses import LONGEST_LABEL, MOST_CLASSES, RESERVED, SENSES

Checks = dict[str, Callable[[], object]]


def vetted(folder: Path) -> Model:
    model = cards.load(folder, None)
    card = model.card
    if card.sense not in SENSES:
        raise BadInputError("Its card names no sense that the portal has.")
    for field, check in (_common(card) | _own(card)).items():
        try:
            is_sane = check()
        except TypeError, KeyError, ValueError, AttributeError:
            is_sane = False
        if not is_sane:
            raise BadInputError(f"The card is not one that SitePortal writes. Check its {field}.")
    try:
        stored = safetensors.numpy.load_file(folder / cards.WEIGHTS)
        if not all(np.isfinite(each).all() for each in stored.values()):
            raise ValueError("some are not numbers")
        try_out(model)
    except Exception as error:  # whatever a library makes of numbers in the wrong shape
        raise BadInputError(
            "Its weights do not fit the network that its card describes."
        ) from error
    return model


def try_out(model: Model) -> None:
    """Which also exports it, so that workers and watchers can switch to it at once."""
    sense, noise = model.card.sense, np.random.default_rng(0).random((48_000, 3), np.float32)
    picture = (255 * noise).astype(np.uint8).reshape(200, 240, 3)
    if sense == "sound":
        import_module("ml.sound.analyse").listener(model).spans(noise[:, 0].copy())
    elif sense == "motion":
        its = import_module("ml.motion.recognising").of(model)
        values = np.tile(noise[:2000], len(its.spec.sensors))
        its.spans(
            import_module("ml.motion.signals").Resampled(values, its.spec.rate_hz, [(0, 2000)])
        )
        import_module("ml.motion.falls").weights_of(model)
    elif sense == "steps":
        import_module("ml.steps.recognising").of(model)
    elif sense == "tools":
        finder = import_module("ml.tools.finding").of(model)
        finder.named(picture, np.array([20.0, 20, 90, 90]), model.card.labels[0])
        finder.in_frames([picture], 0.5)
    else:
        guard = import_module("ml.excavation.guard")
        guard.Guard(guard.eyes(model), []).see(0, picture)


def _common(card: Card) -> Checks:
    return {
        "name": lambda: _is_text(card.name, 100) and card.name.strip(),
        "notice": lambda: _is_text(card.notice, 1000),
        "labels": lambda: card.labels and _are_labels(card.labels + card.needs_teaching),
        "adapts": lambda: type(card.adapts) is int and 0 <= card.adapts <= len(card.labels),
        "data": lambda: (
            isinstance(card.data, list)
            and all(_is_text(x, 2000) for each in card.data for x in each.values())
        ),
        "groups": lambda: all(isinstance(each, str) for each in card.groups + card.sessions),
        "recipe": lambda: isinstance(card.recipe, dict) and isinstance(card.figures, dict),
    }


def _own(card: Card) -> Checks:
    network, given, thresholds = card.network, card.input, card.thresholds
    if card.sense == "steps":
        return {
            "network": lambda: repr(network) in (repr(shapes.SMALL), repr(shapes.PAPER)),
            "order": lambda: all(
                each.order and set(each.order) <= set(each.labels) <= set(card.labels)
                for each in procedures.on(card)
            ),
            "thresholds": lambda: all(
                each.thresholds.keys() == {"unknown", "switch", "pause_s", "goes", "background"}
                and _are_numbers(*each.thresholds.values(), most=1000)
                for each in procedures.on(card)
            ),
        }
    if card.sense == "motion":
        kinds = (ACC, LINEAR, GYRO, MAG)
        return {
            "network": lambda: (
                network["kind"] in ("workernext", "cnn", "lstm")
                and set(network["falls"]) <= set(POSITIONS)
            ),
            "input": lambda: (
                0 < len(given["sensors"]) <= 40
                and all(at in POSITIONS and kind in kinds for at, kind in given["sensors"])
                and repr(given["window_s"]) in ("2", "5", "10")
                and type(given["rate_hz"]) is int
                and _are_numbers(given["rate_hz"] - 1, given["range_g"], most=100)
            ),
            "thresholds": lambda: _are_numbers(thresholds["other"]),
        }
    starter = cards.starter(card.sense).card
    if card.sense == "sound":
        return {
            "network": lambda: all(type(each) is bool for each in network.values()),
            "thresholds": lambda: (
                _are_numbers(thresholds["low"], *(thresholds["high"][x] for x in card.labels))
                and thresholds["smoothing_frames"] in range(1, 100)
            ),
        }
    namers = (None, *import_module("ml.tools.classifier").TRUNKS.values())
    own = starter.labels + starter.needs_teaching if card.sense == "excavation" else card.labels
    return {
        "network": lambda: (
            network["trunk"] == starter.network["trunk"]
            and network.get("classifier") in namers
            and _are_labels(network["rivals"])
        ),
        "classes": lambda: set(card.labels) <= set(own),
        "thresholds": lambda: _are_numbers(thresholds["box"]),
    }


def _is_text(value: Any, longest: int) -> bool:
    return isinstance(value, str) and len(value) <= longest and value.isprintable()


def _are_labels(names: Any) -> bool:
    return (
        isinstance(names, list)
        and len(set(names)) == len(names) <= MOST_CLASSES
        and all(_is_text(name, LONGEST_LABEL) and name == tables.name(name) for name in names)
        and not {"", *RESERVED} & set(names)
    )


def _are_numbers(*values: Any, most: float = 1) -> bool:
    return all(type(value) in (int, float) and 0 <= value <= most for value in values)
