"""Keeps a camera's boxes up to date, showing the detector as little of each picture as will do."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from ml.detection import boxes
from ml.detection.boxes import Boxes, Floats, Pixels
from ml.detection.detector import Detector
from ml.excavation import tracking
from ml.excavation.classes import ROWS

LONGEST_PX = 512
STILL_FOR_S = 2.4  # so that, at two looks a second, no zone goes 3 s without the detector
SHRINK = 2  # change is looked for in a smaller picture
_CHANGE, _LEAST_CHANGED = 12, 6  # levels, in any colour; and pixels
_CELL_PX = 32  # a window on the detector's own grid gives the boxes that the whole picture would
_MARGIN_PX = 16
_COST_OF_A_PASS_PX, _WORTHWHILE = 100**2, 0.8
_PLAIN_PX = 170  # the side of a square as large as a machine whose parts are easy to place
_LEAST_ZOOM, MOST_ZOOM, _CLOSER_LOOKS = 1.35, 2, 2

View = Callable[[int], Pixels]  # one frame, with that many pixels on its longest side


class Spotter:
    def __init__(self, detector: Detector) -> None:
        self.detector, self.found = detector, Boxes()  # in pixels
        self.whole_s = -np.inf  # when the detector last saw all of it
        self.patience_s = STILL_FOR_S  # with a picture in which nothing has changed
        self.before: Pixels | None = None  # the small picture that `found` is from
        self.ahead: dict[float, Boxes] = {}  # by time

    def look_ahead(self, pictures: dict[float, Pixels]) -> None:
        """For a GPU, which is given several whole pictures in place of each one's windows."""
        if len(pictures) > 1:
            found = self.detector.look_each(pictures.values(), LONGEST_PX, tracking.FAINT)
            self.ahead = dict(zip(pictures, found, strict=True))

    def see(self, time_s: float, pixels: Pixels, view: View | None) -> Pixels:
        """Returns which pixels of the small picture have changed. Still things keep their boxes."""
        small = cv2.resize(pixels, None, fx=1 / SHRINK, fy=1 / SHRINK, interpolation=cv2.INTER_AREA)
        small = cv2.blur(small, (2, 2))
        if self.before is None or self.before.shape != small.shape:
            self.before, self.whole_s = small, -np.inf
        red, green, blue = cv2.split(cv2.absdiff(small, self.before))
        changed = cv2.max(red, cv2.max(green, blue)) > _CHANGE
        waited_s = time_s - self.whole_s
        if waited_s < self.patience_s and np.count_nonzero(changed) < _LEAST_CHANGED:
            return changed
        self.before, size = small, pixels.shape[1::-1]
        if (whole := self.ahead.pop(time_s, None)) is not None:
            self.found, self.whole_s = _closer(self.detector, pixels, view, whole), time_s
        elif (
            waited_s >= STILL_FOR_S or (windows := _windows(changed, self.found.xyxy, size)) is None
        ):
            self.found, self.whole_s = detect(self.detector, pixels, view), time_s
        else:
            still = self.found[~boxes.shared(self.found.xyxy, windows).any(1)]
            self.found = _strongest_first(still, detect(self.detector, pixels, view, windows))
        return changed


def detect(
    detector: Detector, pixels: Pixels, view: View | None, windows: Floats | None = None
) -> Boxes:
    windows = np.array([[0, 0, *pixels.shape[1::-1]]]) if windows is None else windows
    return _closer(detector, pixels, view, _within(detector, pixels, windows))


def _closer(detector: Detector, pixels: Pixels, view: View | None, first: Boxes) -> Boxes:
    """A small machine gets a second, closer look, which places its parts much better."""
    found, wholes = first, tracking.machines(first)
    zooms = np.minimum(_PLAIN_PX / np.sqrt(boxes.areas(wholes)), MOST_ZOOM)
    if not len(small := np.flatnonzero(zooms >= _LEAST_ZOOM)[:_CLOSER_LOOKS]):
        return found
    sharp = view(MOST_ZOOM * LONGEST_PX) if view else pixels
    finer = max(sharp.shape) / max(pixels.shape)
    for box, zoom in zip(wholes[small], zooms[small], strict=True):
        half = np.maximum(boxes.sizes(box) / 2 + 20, 48)
        window = np.tile(boxes.centres(box), 2) + np.concatenate([-half, half])
        x1, y1, x2, y2 = (window * finer).clip(0, sharp.shape[1::-1] * 2).astype(int).tolist()
        longest_px = round(max(x2 - x1, y2 - y1) * zoom / finer)
        closer = detector.look(sharp[y1:y2, x1:x2], longest_px, tracking.FAINT).of(ROWS)
        is_within = boxes.inside(found.xyxy, window[None])[:, 0] > 0.8
        others = found[~(is_within & np.isin(found.labels, ROWS))]
        found = boxes.joined([others, closer.moved(shift=(x1, y1)).moved(1 / finer)])
    return _strongest_first(found) if len(tracking.machines(found)) else first


def _within(detector: Detector, pixels: Pixels, windows: Floats) -> Boxes:
    scale, found = LONGEST_PX / max(pixels.shape[:2]), []
    for x1, y1, x2, y2 in windows.astype(int).tolist():
        longest_px = round(max(x2 - x1, y2 - y1) * scale)
        its = detector.look(pixels[y1:y2, x1:x2], longest_px, tracking.FAINT)
        found.append(its.moved(shift=(x1, y1)))
    return _strongest_first(*found)


def _strongest_first(*several: Boxes) -> Boxes:
    found = boxes.joined(several)
    return found[np.argsort(-found.scores, kind="stable")]


def _windows(changed: Pixels, things: Floats, size: tuple[int, ...]) -> Floats | None:
    """Round all that has changed, cutting through no known thing. None if they save too little."""
    near = cv2.dilate(changed.astype(np.uint8), np.ones((9, 9), np.uint8))
    cells = np.zeros(-(-np.array(size[::-1]) // _CELL_PX), np.uint8)
    margin = np.repeat([-_MARGIN_PX, _MARGIN_PX], 2)
    wanted, painted = _blobs(near) * SHRINK + margin, -1
    while cells.sum() > painted:
        painted = int(cells.sum())
        for x1, y1, x2, y2 in (wanted / _CELL_PX).clip(0).tolist():
            cells[int(y1) : math.ceil(y2), int(x1) : math.ceil(x2)] = 1
        windows = (_roomy(_blobs(cells), cells.shape[::-1]) * _CELL_PX).clip(0, size * 2)
        wanted = np.vstack([windows, things[boxes.shared(things, windows).any(1)] + margin])
    cost = (boxes.areas(windows) + _COST_OF_A_PASS_PX).sum()
    return windows if cost < _WORTHWHILE * np.prod(size) else None


def _roomy(xyxy: Floats, room: tuple[int, ...]) -> Floats:
    """In cells. The detector does better with some ground round a thing."""
    sides = np.maximum(np.ceil(boxes.sizes(xyxy) / 2) * 2, 4)
    corners = np.minimum(xyxy[:, :2] - (sides - boxes.sizes(xyxy)) // 2, room - sides).clip(0)
    return np.hstack([corners, corners + sides])


def _blobs(mask: Pixels) -> Floats:
    """A box round each."""
    stats = cv2.connectedComponentsWithStats(mask, connectivity=4)[2][1:]
    return np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]]).astype(float)
