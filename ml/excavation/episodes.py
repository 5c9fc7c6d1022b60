"""Half a minute of one machine's movement: its true boxes and, if it is filmed, the detector's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import cv2
import numpy as np
from numpy.random import Generator

from ml.detection import boxes
from ml.detection.boxes import Floats, Pixels
from ml.detection.detector import Detector
from ml.excavation import scene, spotting
from ml.excavation.classes import WHOLE
from ml.excavation.pictures import Backdrops, any_rig
from ml.simulate import footage, machines, raster
from ml.simulate.footage import Footage
from ml.simulate.machines import Rig
from ml.simulate.motions import HARMLESS, Routine
from ml.spans import Interval

_LOOK_SIZE = (spotting.LONGEST_PX, spotting.LONGEST_PX * 9 // 16)
SIZE = (spotting.MOST_ZOOM * _LOOK_SIZE[0], spotting.MOST_ZOOM * _LOOK_SIZE[1])  # of rendered video
_LENGTH_S = 30
LOOKS = round(_LENGTH_S / scene.EVERY_S)


@dataclass(frozen=True)
class Episode:
    truth: (
        Floats  # the box around what shows of each part, and its square metres: (looks, parts, 5)
    )
    digs: list[Interval]
    said: Floats | None = None  # the detector's box of each part, and its score


def simulated(number: int) -> Episode:
    """Mostly as a site camera sees it; sometimes from high above, or with little of it in view."""
    rng = np.random.default_rng([1, number])
    has_breaker = rng.random() < 0.1
    film = _film(rng, machines.generated(rng, has_breaker), has_breaker)
    camera = film.camera
    if rng.random() < 0.1:
        camera = replace(camera, position=camera.position * (1, 1, 1.6))
    if rng.random() < 0.08:
        target = np.array([0.7 * film.rig.longest_reach_m, 0, 1.2])
        camera = replace(camera, target=target, focal=camera.focal * rng.uniform(2, 5))
    drift = rng.normal(0, 0.08 * (rng.random() < 0.2), 3) * (1, 1, 0.3)
    return Episode(true_boxes(replace(film, camera=camera), drift), film.digs)


def filmed(number: int, detector: Detector, rigs: Sequence[Rig], backdrops: Backdrops) -> Episode:
    film, views = shot(number, rigs, backdrops)
    truth, watched = true_boxes(film, np.zeros(3)), scene.Scene(detector, None)
    said = np.zeros_like(truth)
    for look, view in enumerate(views):
        time_s, pixels = look * scene.EVERY_S, view(spotting.LONGEST_PX)
        watched.cues(time_s, pixels, watched.spotter.see(time_s, pixels, view))
        newest = [track.looks[-1] for track in watched.machines]
        rows = [each.rows for each in newest if each.time_s == time_s]
        said[look] = max(rows, key=lambda its: its[:, 4].sum(), default=0)
    return Episode(truth, film.digs, said)


def shot(
    number: int, rigs: Sequence[Rig], backdrops: Backdrops
) -> tuple[Footage, Iterator[spotting.View]]:
    """One in four is by a camera with few pixels."""
    rng = np.random.default_rng([0, number])
    film = _film(rng, any_rig(rng, rigs), False)
    size = SIZE if rng.random() < 0.75 else (640, 360)
    film = replace(film, camera=replace(film.camera, size=size))
    frames = islice(film.frames(rng, backdrops(rng, size).pixels, 1 / scene.EVERY_S), LOOKS)
    return film, (partial(_sized, pixels) for pixels in frames)


def _sized(pixels: Pixels, longest_px: int) -> Pixels:
    scale = longest_px / max(pixels.shape)
    return cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _film(rng: Generator, rig: Rig, has_breaker: bool) -> Footage:
    pace = rng.uniform(0.35, 0.7) if rng.random() < 0.15 else rng.uniform(0.75, 1.3)
    routine = Routine(rng, rig, pace).until(rng.uniform(0, 6), *HARMLESS)
    work = Routine.hammer if has_breaker else Routine.dig
    routine.until(_LENGTH_S, *((work,) if rng.random() < 0.5 else HARMLESS))
    return footage.filmed(rng, rig, routine, SIZE)


def true_boxes(film: Footage, drift_m_s: Floats) -> Floats:
    camera, rows = replace(film.camera, size=_LOOK_SIZE), []
    metre_px = camera.focal * camera.size[0] / np.linalg.norm(camera.position - camera.target)
    for time_s in (np.arange(LOOKS) * scene.EVERY_S).tolist():
        view = replace(
            camera,
            position=camera.position + drift_m_s * time_s,
            target=camera.target + drift_m_s * time_s / 2,
        )
        machine = film.rig.posed(film.routine.at(time_s))
        xyxy, shown = raster.visible_boxes([machine], view, machines.SLOTS, film.floor_m)
        if (is_seen := shown > 10).any():
            xyxy[WHOLE], shown[WHOLE] = boxes.around(xyxy[is_seen]), shown.sum()
        rows.append(np.where(shown[:, None] > 10, np.column_stack([xyxy, shown / metre_px**2]), 0))
    return np.array(rows)
