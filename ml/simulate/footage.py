"""A fixed camera's view of one machine at work, with known truth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.random import Generator

from ml import spans
from ml.detection.boxes import Floats, Pixels
from ml.excavation.classes import MACHINE
from ml.simulate import figures, machines, site
from ml.simulate.machines import Rig
from ml.simulate.motions import EXCAVATING, Routine
from ml.simulate.raster import Camera, Paint
from ml.simulate.site import Actor
from ml.simulate.solids import frame, moved
from ml.spans import Interval

_WALK_M_S = 1.3


@dataclass(frozen=True)
class Walker:
    """Paces to and fro along the x axis of `path`."""

    path: Floats
    paint: Paint
    posture: str = "standing"

    def at(self, time_s: float) -> Actor:
        if self.posture != "standing":
            body = figures.worker(self.posture, 0.25 * np.sin(2.5 * time_s))
            return Actor(body.placed(self.path), self.paint, "crouching")
        gone_m = _WALK_M_S * time_s % 40 - 20
        spot = frame((10 - abs(gone_m), 0, 0), yaw=np.pi * (gone_m > 0))
        body = figures.worker(self.posture, np.sin(5.5 * time_s))
        return Actor(body.placed(self.path @ spot), self.paint, "worker_upright")


@dataclass(frozen=True)
class Footage:
    rig: Rig
    routine: Routine
    camera: Camera
    floor_m: float = -0.05
    walkers: Sequence[Walker] = field(default_factory=list)

    @property
    def digs(self) -> list[Interval]:
        """From the tool's touching the ground until it leaves it."""
        moves = self.routine.spans
        return spans.union(((s.start_s, s.end_s) for s in moves if s.label in EXCAVATING), 0.01)

    def dug_ground(self, margin_m: float) -> Floats:
        """The outline of the ground within `margin_m` of any dig, in fractions of the picture."""
        corners = [(x, y, 0) for x in (-margin_m, margin_m) for y in (-margin_m, margin_m)]
        poses = [self.routine.at(time_s) for dig in self.digs for time_s in dig]
        spots = [
            frame((p.x_m, p.y_m, 0), yaw=p.heading + p.swing) @ frame((p.reach_m, 0, 0))
            for p in poses
        ]
        seen = self.camera.project(np.concatenate([moved(corners, spot) for spot in spots]))
        outline = cv2.convexHull((seen[:, :2] / self.camera.size).astype(np.float32))
        return np.asarray(outline, float)[:, 0].clip(0, 1)

    def frames(self, rng: Generator, backdrop: Pixels, rate_hz: float) -> Iterator[Pixels]:
        """With a sensor's noise, and light that comes and goes."""
        lit, paint = site.light(rng, backdrop), machines.paint(rng)
        backdrop = site.drawn(site.clutter(rng, 3, 11, 16), backdrop, self.camera, lit, -0.01)
        noise = rng.normal(0, 2, (len(backdrop) + 64, *backdrop.shape[1:])).astype(np.int16)
        for time_s in np.arange(0, self.routine.duration_s, 1 / rate_hz).tolist():
            actors = [Actor(self.rig.posed(self.routine.at(time_s)), paint, MACHINE)]
            actors += [walker.at(time_s) for walker in self.walkers]
            pixels = site.drawn(actors, backdrop, self.camera, lit, self.floor_m)
            grain = noise[rng.integers(64) :][: len(backdrop)]
            gain = 1 + 0.05 * np.sin(time_s / 9)
            yield cv2.addWeighted(pixels, gain, grain, 1, 0, dtype=cv2.CV_8U)


def filmed(rng: Generator, rig: Rig, routine: Routine, size: tuple[int, int]) -> Footage:
    """From any side: from a tripod to a mast, with 20 to 42 m across the picture."""
    target = np.array([1.5, 0, 1.8]) + rng.normal(0, (1, 1, 0.3))
    camera = site.camera(rng, size, target, rng.uniform(20, 42), rng.uniform(0.08, 0.62))
    walkers = [
        Walker(site.somewhere(rng, 4, 9), figures.clothes(rng)) for _ in range(rng.integers(3))
    ]
    return Footage(rig, routine, camera, -rng.uniform(0.02, 0.6), walkers)
