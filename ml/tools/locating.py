"""Which of a box's pixels are the tool, and so where it lies."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ml.detection import boxes
from ml.detection.boxes import Floats
from ml.media.depth import View
from ml.tools import crops
from ml.tools.examples import Mask
from ml.tools.finding import Tool

DEFAULT = "outline"
_HOT = 0.7  # the red and orange of the paper's heat map
_ON_IT = 0.75
_LEAST_KNOWN = 0.1  # of the chosen pixels must have depth
_GAP_M = 0.04


@dataclass(frozen=True)
class Spot:
    position: Floats  # (3,), in the camera's axes
    length_m: float


def _box(tool: Tool) -> Mask:
    where = crops.places(tool.box, len(tool.outline))
    return np.all((where >= tool.box[:2]) & (where <= tool.box[2:]), axis=-1)


def _idol(tool: Tool) -> Mask:
    return _box(tool) & (tool.heat >= _HOT * tool.heat[_box(tool)].max())


def _outline(tool: Tool) -> Mask:
    """A faint outline keeps its surest part."""
    return tool.outline >= min(_ON_IT, 0.8 * float(tool.outline.max()))


REGIONS: dict[str, Callable[[Tool], Mask]] = {"box": _box, "idol": _idol, "outline": _outline}


def locate(tool: Tool, view: View, method: str = DEFAULT) -> Spot | None:
    """The mean of the chosen pixels' points. None if too few of them have depth."""
    if not view.depth:
        return None
    chosen = crops.places(tool.box, len(tool.outline))[REGIONS[method](tool)]
    points = view.depth.at(chosen / view.size)
    points = points[np.isfinite(points[:, 0])]
    if len(points) < max(_LEAST_KNOWN * len(chosen), 3):
        return None
    points = _together(points) if method == DEFAULT else points
    centred = points - points.mean(0)
    along = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
    return Spot(points.mean(0), float(np.ptp(np.quantile(along, (0.01, 0.99)))))


def person(box: Floats, view: View) -> Spot | None:
    """By the middle of the body. Its length is the person's height in view."""
    assert view.depth
    points = view.depth.at(crops.places(boxes.grown(box, -0.33), 16).reshape(-1, 2) / view.size)
    if len(points := points[np.isfinite(points[:, 0])]) < 32:
        return None
    points = _together(points)
    return Spot(points.mean(0), float(np.ptp(points[:, 1]) / 0.4))


def _together(points: Floats) -> Floats:
    """Without those that lie behind it or before it, as the pixels at its edge often do."""
    far = np.linalg.norm(points, axis=1)
    ranked = np.sort(far)
    bodies = np.split(ranked, np.flatnonzero(np.diff(ranked) > _GAP_M) + 1)
    body = max(bodies, key=len)
    rays = points / far[:, None]
    across_m = np.linalg.norm(np.ptp(rays, axis=0)) * np.median(body)
    is_near = np.abs(far - np.median(body)) <= across_m + _GAP_M
    return points[(far >= body[0]) & (far <= body[-1]) & is_near]
