"""Short rendered videos that need no data: for the demo, the tests and the benchmarks."""

from itertools import count
from pathlib import Path

import numpy as np

from ml.media import clips
from ml.simulate import figures, machines, site
from ml.simulate.footage import Footage, Walker
from ml.simulate.machines import Pose
from ml.simulate.motions import Routine
from ml.simulate.raster import Camera
from ml.simulate.solids import frame

SEED = 1905  # no model has been trained on these very scenes


def trench(
    size: tuple[int, int], work: str = "dig", waits_s: float = 11, seed: int = SEED
) -> Footage:
    """A machine waits, and then digs once. Or with other `work`: `swing`, `idle` or `crouch`.

    It ends as it began, so that it can be played in a loop.
    """
    rng = np.random.default_rng(seed)
    rig = machines.generated(rng)
    routine = Routine(rng, rig)
    routine.poses = [rest := Pose(0, 0, 0, 0, 0.6 * rig.longest_reach_m, 1.2, 4.6)]
    routine.go("idle", waits_s, waits_s)
    if work in ("dig", "swing"):
        getattr(routine, work)()
        routine.go("swing", 4, 4, **vars(rest))
    camera = Camera(np.array([7.0, -27, 9]), np.array([2.5, 0, 1.6]), 1.25, size)
    walkers = [Walker(frame((2, -4, 0)), figures.clothes(rng))]
    if work == "crouch":
        walkers = [Walker(frame((6, -9, 0), yaw=4.5), figures.clothes(rng), "kneeling")]
    return Footage(rig, routine, camera, -0.2, walkers)


def write(path: Path, film: Footage, rate_hz: float, seed: int = SEED, shake_px: int = 0) -> Path:
    rng = np.random.default_rng(seed)
    frames = film.frames(rng, site.ground(rng, film.camera.size), rate_hz)
    if shake_px:
        frames = (np.roll(x, rng.integers(-shake_px, shake_px + 1, 2), (0, 1)) for x in frames)
    clips.write(path, zip(count(0, 1 / rate_hz), frames, strict=False), quality=23)
    return path
