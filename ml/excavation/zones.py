"""A zone: ground on which nobody may dig, as an outline in fractions of the picture."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import shapely

from ml.errors import BadInputError

SENSITIVITIES = ("low", "normal", "high")
MAX_CORNERS = 64
WHOLE_PICTURE = ((0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0))
_LEAST_AREA = 1e-4

Outline = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Zone:
    key: int
    outline: Outline = WHOLE_PICTURE
    sensitivity: str = "normal"
    name: str = ""


def widened(zones: Sequence[Zone]) -> list[Zone]:
    """Once a camera has moved, nobody knows where its zones lie. The keenest then covers it all."""
    keenest = sorted(zones, key=lambda zone: -SENSITIVITIES.index(zone.sensitivity))[:1]
    return [replace(zone, outline=WHOLE_PICTURE) for zone in keenest]


def checked(corners: Any) -> Outline:
    """Refuses, with the reason, whatever does not enclose one piece of the picture."""
    if not isinstance(corners, list | tuple) or not all(map(_is_pair, corners)):
        raise BadInputError("Give each corner as two numbers: x and y.")
    if len(corners) > MAX_CORNERS:
        raise BadInputError(f"A zone can have at most {MAX_CORNERS} corners.")
    if not all(0 <= number <= 1 for corner in corners for number in corner):
        raise BadInputError("Each corner must lie in the picture: x and y are fractions, 0 to 1.")
    given = [(round(float(x), 4), round(float(y), 4)) for x, y in corners]
    outline = tuple(a for a, b in zip(given, given[1:] + given[:1], strict=True) if a != b)
    if len(outline) < 3:
        raise BadInputError("A zone needs at least three corners.")
    polygon = shapely.Polygon(outline)
    if polygon.convex_hull.area >= _LEAST_AREA and not polygon.is_valid:
        raise BadInputError("The outline crosses itself. Put the corners in order round the zone.")
    if polygon.area < _LEAST_AREA:
        raise BadInputError("The zone is empty: its corners lie on a line, or too close together.")
    return outline


def parsed(text: str) -> Outline:
    """From `x,y x,y x,y`."""
    try:
        pairs = " ".join(text.replace(";", " ").split()).replace(", ", ",").split()
        return checked([[float(number) for number in pair.split(",")] for pair in pairs])
    except ValueError:
        raise BadInputError('Write a zone as "x,y x,y x,y", in fractions of the picture.') from None


def _is_pair(corner: Any) -> bool:
    return (
        isinstance(corner, list | tuple)
        and len(corner) == 2
        and all(type(number) in (int, float) for number in corner)
    )
