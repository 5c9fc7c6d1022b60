"""Simulated: a concrete placing boom that the starter takes for a digger, and ten wrong alerts."""

from collections import deque
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from benchmarks.teaching.common import DATA, WORK, change, fresh, photo_set, trained
from ml import cards
from ml.detection.boxes import Boxes
from ml.excavation import analyse, evaluate, scene, zones
from ml.media import clips, pictures, video
from ml.simulate import footage, machines, site
from ml.simulate.motions import HARMLESS, Routine
from ml.simulate.raster import Paint
from ml.simulate.solids import Coat, block, frame, moved, rod, together

SIZE, VIEWS = (768, 432), 30
LATER = 2000  # views from 1000 were used for tuning
GROUND = site.ground(np.random.default_rng(5), SIZE)
PAINT = machines.paint(np.random.default_rng(2))
CAMERA = site.camera(np.random.default_rng(1), SIZE, np.array([1.5, 0, 1.8]), 28, 0.3)


@dataclass
class Boom:
    """On a trailer with outriggers. Its hose sweeps over the ground."""

    spot: np.ndarray
    pace: float
    paint: Paint = PAINT

    def at(self, time_s):
        turn = self.pace * time_s
        knee, tip = (
            (2.6, 0, 4.6 + 0.5 * np.sin(turn)),
            (5 + 1.3 * np.cos(turn), 0, 0.6 + 1.5 * max(-np.sin(turn), 0)),
        )
        legs = [rod((0, 0, 0.8), (x, y, 0), 0.1, Coat.DARK) for x in (-2, 2) for y in (-1.8, 1.8)]
        pieces = [
            block((-1.8, -0.9, 0.3), (1.6, 0.9, 0.9), Coat.DARK),
            block((-1.7, -0.8, 0.9), (0.2, 0.8, 1.9), 0),
            rod((0.6, 0, 0.9), knee, 0.24, 0),
            rod(knee, tip, 0.17, 0),
            rod(tip, moved(tip, frame((0, 0, -0.7))), 0.22, Coat.DARK, 1.6),
        ]
        return site.Actor(together(pieces + legs).placed(self.spot), self.paint, "")


def watched(model, number, digs):
    """The last looks before the first alarm, if any. Each view has its own places and light."""
    rng = np.random.default_rng([number, digs])
    while True:
        routine = Routine(rng, rig := machines.generated(rng)).until(4 if digs else 20, *HARMLESS)
        routine.dig() if digs else None
        boom = Boom(
            site.somewhere(rng, *(9, 12) if digs else (0, 5)), rng.uniform(0.4, 0.9) * (not digs)
        )
        film = footage.Footage(rig, routine, CAMERA, -0.3, [boom])
        if not digs or ((ground := film.dug_ground(0.5)).min() > 0 and ground.max() < 1):
            break
    if not digs:
        routine.poses[:] = [replace(pose, x_m=0, y_m=400) for pose in routine.poses]
    zone = zones.Zone(0, zones.checked(film.dug_ground(2).tolist())) if digs else zones.Zone(0)
    if not (path := WORK / f"view-{number}-{digs}.mp4").exists():
        lit = (GROUND * rng.uniform(0.65, 1.2) * rng.uniform(0.9, 1.1, 3)).clip(0, 255)
        frames = film.frames(rng, lit.astype(np.uint8), 1 / scene.EVERY_S)
        clips.write(path, zip(count(0, scene.EVERY_S), frames, strict=False))
    looks = deque(maxlen=10)
    for sight in analyse.sights(video.frames(path, scene.EVERY_S), model, [zone]):
        looks.append(sight)
        is_due = not digs or sight.time_s >= film.digs[0][0] - 2
        if is_due and any(each.kind == "digging" or not digs for each in sight.incidents):
            return list(looks)
    return None


def alarms(model):
    return [sum(bool(watched(model, LATER + n, digs)) for n in range(VIEWS)) for digs in (0, 1)]


def aps(model):
    classes = evaluate.on_folders(model, [DATA / "excavation"], lambda *_: None)["classes"]
    return {label: its["ap50"] for label, its in classes.items() if its["ap50"]}


before, stills, wrong = cards.starter("excavation"), fresh("camera-stills"), []
for number in range(200):
    for at, sight in enumerate((watched(before, number, 0) or [])[::3]):
        (path := stills / f"{number}-{at}.jpg").write_bytes(pictures.jpeg(sight.pixels, 92))
        wrong.append((path, number, Boxes(), before.card.labels))
    if len({each[1] for each in wrong}) == 10:
        break
print(f"Ten wrong alerts in {number + 1} views", flush=True)
after, took_s = trained("excavation", "camera", photo_set("camera-new", wrong, before.card.labels))
print(
    f"Of {VIEWS} views: false alarms, digs: {alarms(before)}, then {alarms(after)}; {took_s} s",
    flush=True,
)
print(f"On real photos, {change(aps(before), aps(after))}")
