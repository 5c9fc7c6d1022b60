"""The readings in a request: our own batch, or a message of the Sensor Logger app."""

from collections import defaultdict
from typing import Any

import numpy as np
from django.core.exceptions import ValidationError

from apps.crews.samples import Rows
from ml.media.sensors.vocabulary import PER_G

MOST_SAMPLES = 100_000
_MOST_G = 400
_A_FEW = 5  # a message may end between one sensor's reading and another's


def is_sensor_logger(body: Any) -> bool:
    return isinstance(body, dict) and "payload" in body


def has_only_a_phone(body: Any) -> bool:
    """Of a body that gave no readings."""
    return (
        is_sensor_logger(body)
        and sum("acceler" in each["name"] for each in body["payload"]) > _A_FEW
    )


def readings(body: Any, position: str) -> Rows:
    """In order of time, one for each moment."""
    try:
        rows = (
            _of_sensor_logger(body["payload"], position)
            if is_sensor_logger(body)
            else _of_batch(body)
        )
    except (KeyError, TypeError, ValueError, IndexError, AttributeError, OverflowError) as error:
        raise ValidationError(
            "Send JSON with `unit` (g or mps2) and `samples`, each as [Unix seconds, x, y, z]; "
            "or Sensor Logger's own."
        ) from error
    if len(rows) > MOST_SAMPLES:
        raise ValidationError(f"A batch may have {MOST_SAMPLES:,} samples.")
    if not (np.isfinite(rows).all() and (np.abs(rows[:, 1:]) <= _MOST_G).all()):
        raise ValidationError(f"Every reading must be a number, of {_MOST_G} g at most.")
    return rows[np.unique(rows[:, 0], return_index=True)[1]]


def _of_batch(body: Any) -> Rows:
    rows = np.array(body["samples"], float).reshape(len(body["samples"]), 4)
    rows[:, 1:] /= PER_G[body["unit"]]
    return rows


def _of_sensor_logger(payload: Any, position: str) -> Rows:
    """On the wrist only the watch counts, since its phone is in a pocket."""
    by_name = defaultdict(list)
    for each in payload:
        by_name[each["name"].lower().replace(" ", "")].append(each)
    if position == "wrist" and (watch := by_name["wristmotion"]):
        return _summed(_rows(watch, "acceleration{}"), _rows(watch, "gravity{}"))
    prefix = "watch" * (position == "wrist")
    total, moving, gravity = (
        _rows(by_name[prefix + name]) / (1, *[PER_G["mps2"]] * 3)
        for name in ("totalacceleration", "accelerometer", "gravity")
    )
    if len(total):
        return total
    if len(moving) > _A_FEW and not len(gravity):
        raise ValidationError("This acceleration has had gravity removed. Turn on Gravity too.")
    return _summed(moving, gravity) if len(gravity) else gravity


def _rows(found: list[Any], pattern: str = "") -> Rows:
    names = [pattern.format(axis.upper()) if pattern else axis for axis in "xyz"]
    rows = [[int(each["time"]) / 1e9, *(each["values"][name] for name in names)] for each in found]
    table = np.array(rows, float).reshape(len(rows), 4)
    return table[np.argsort(table[:, 0])]


def _summed(moving: Rows, gravity: Rows) -> Rows:
    times = moving[:, 0]
    axes = [moving[:, at] + np.interp(times, gravity[:, 0], gravity[:, at]) for at in (1, 2, 3)]
    return np.column_stack([times, *axes])
