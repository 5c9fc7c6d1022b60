"""What was understood of a recording, as plain data for a person to check."""

import hashlib
from collections.abc import Sequence
from typing import Any

from ml.media.sensors import clocks, reading
from ml.media.sensors.reading import Recorded
from ml.media.sensors.sheets import Sheet
from ml.media.sensors.vocabulary import KINDS, UNITS


def of_sheets(found: Sequence[Sheet]) -> dict[str, Any]:
    """`layout` is the same for each file that one device saves."""
    shown = [
        {
            "key": reading.key(sheet, found),
            "name": sheet.name,
            "columns": sheet.sample.columns,
            "cells": [
                [[name, "" if x is None else str(x)[:40]] for name, x in row.items()]
                for row in sheet.sample[:3].rows(named=True)
            ],
        }
        for sheet in found
    ]
    rates = (clocks.stated_rate(sheet.heading) for sheet in found)
    layout = sorted(
        {repr((each["key"], each["columns"], hz)) for each, hz in zip(shown, rates, strict=True)}
    )
    return {"sheets": shown, "layout": hashlib.sha256(repr(layout).encode()).hexdigest()[:16]}


def of_streams(recorded: Recorded) -> dict[str, Any]:
    sensors = [
        {
            "kind": KINDS[each.kind],
            "source": each.source,
            "position": each.position,
            "unit": UNITS.get(each.unit, ""),
            "rate_hz": round(each.rate_hz, 1),
        }
        for each in recorded.streams
    ]
    gaps = len(recorded.streams[0].recorded) - 1
    return {
        "sensors": sensors,
        "clock": recorded.clock,
        "gaps": gaps,
        "notes": list(recorded.notes),
    }
