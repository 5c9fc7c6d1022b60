"""What the detector learns from: real photos, the same pasted small, and rendered sites."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from ml.detection import boxes, cutouts, samples
from ml.detection.boxes import Boxes, Pixels
from ml.detection.cutouts import Cutout
from ml.detection.datasets import Picture
from ml.detection.samples import Size, between
from ml.excavation.classes import FAMILIES, LABELS, MACHINE, PARTS, POSTURES
from ml.simulate import figures, machines, site
from ml.simulate.machines import Pose, Rig
from ml.simulate.site import Actor

_SHARES = {"machines": 0.17, "workers": 0.3, "empty": 0.03, "pasted": 0.12, "rendered": 0.38}
_RARE_WORKER = 3  # how much oftener a photo is drawn for holding more than upright workers


class Backdrops:
    """Scenes with no machine: photos of sites, the ground from photos of machines, or generated."""

    def __init__(self, pictures: Sequence[Picture]) -> None:
        self.sites = [picture for picture in pictures if not len(picture.boxes)]
        self.soils = [soil for p in pictures if len(p.boxes.of([MACHINE])) for soil in _soils(p)]

    def __call__(self, rng: Generator, size: Size) -> Picture:
        luck = rng.random()
        if luck < 0.4 and self.sites:
            empty = self.sites[rng.integers(len(self.sites))]
            return Picture(samples.covering(rng, empty.pixels, size), Boxes(), empty.checked)
        if luck < 0.8 and self.soils:
            pixels = _tiled(rng, self.soils[rng.integers(len(self.soils))], size)
        else:
            pixels = site.ground(rng, size)
        return Picture(pixels, Boxes(), frozenset(LABELS))


class Pictures:
    """A source of training tiles. With no photos of a kind, rendered ones take their share."""

    def __init__(self, pictures: Sequence[Picture], rigs: Sequence[Rig]) -> None:
        self.pictures, self.rigs = list(pictures), rigs
        holds = [set(picture.boxes.labels.tolist()) for picture in pictures]
        self.kinds = {
            "machines": [i for i, its in enumerate(holds) for _ in range(_machine_draws(its))],
            "workers": [i for i, its in enumerate(holds) for _ in range(_worker_draws(its))],
            "empty": [i for i, its in enumerate(holds) if not its],
        }
        self.backdrops = Backdrops(pictures)
        self.machines = [cut for picture in pictures for cut in _cut_machines(picture)]
        self.workers = [cut for picture in pictures for cut in _cut_workers(picture)]

    def __call__(self, rng: Generator, size: Size) -> Picture:
        kind = str(rng.choice(list(_SHARES), p=list(_SHARES.values())))
        if kind == "pasted" and (self.machines or self.workers):
            return self._pasted(rng, self.backdrops(rng, size))
        if not self.kinds.get(kind):
            return self.rendered(rng, self.backdrops(rng, size))
        tile = _cropped(rng, self.pictures[rng.choice(self.kinds[kind])], size)
        return self._with_workers(rng, tile, 2) if rng.random() < 0.2 else tile

    def _pasted(self, rng: Generator, scene: Picture) -> Picture:
        for _ in range(rng.integers(3) if self.machines else 0):
            machine = self.machines[rng.integers(len(self.machines))]
            scene = cutouts.paste(rng, machine, between(rng, 60, 190), scene)
        return self._with_workers(rng, scene, 6)

    def _with_workers(self, rng: Generator, scene: Picture, most: int) -> Picture:
        for _ in range(rng.integers(1, most + 1) if self.workers else 0):
            worker = self.workers[rng.integers(len(self.workers))]
            scene = cutouts.paste(rng, worker, between(rng, 22, 110), scene)
        return scene

    def rendered(self, rng: Generator, scene: Picture) -> Picture:
        size = scene.pixels.shape[1::-1]
        actors, target = site.clutter(rng, int(rng.integers(5)), 4, 12), np.array([2.0, 0, 1.5])
        pixels_a_metre = between(rng, 9, 46)
        if rng.random() < 0.85:
            rig = any_rig(rng, self.rigs)
            pose = _any_pose(rng, rig)
            actors.append(Actor(rig.posed(pose), machines.paint(rng), MACHINE))
            if rng.random() < 0.14:  # only the end of the arm
                target = np.array([pose.reach_m, 0, max(pose.height_m, 0) + 1])
                pixels_a_metre = between(rng, 35, 90)
        else:
            target, pixels_a_metre = np.array([0, 0, 1.0]), between(rng, 18, 70)
        for _ in range(rng.integers(4) if pixels_a_metre > 11 else 0):
            posture = str(rng.choice(list(figures.POSTURES), p=(0.45, 0.15, 0.16, 0.16, 0.08)))
            stride = rng.uniform(-1, 1) * (1 if posture == "standing" else 0.3)
            spot = site.somewhere(rng, 2, max(size) / pixels_a_metre / 2 + 2)
            label = POSTURES[posture not in figures.LOW_POSTURES]
            body = figures.worker(posture, stride, rng.normal(0, 0.15), rng.exponential(0.35))
            actors.append(Actor(body.placed(spot), figures.clothes(rng), label))
        target += rng.normal(0, 0.08, 3) * min(size) / pixels_a_metre
        view = site.camera(rng, size, target, size[0] / pixels_a_metre, rng.uniform(0.02, 0.8))
        floor_m = -rng.uniform(0.02, 0.8)
        pixels = site.drawn(actors, scene.pixels, view, site.light(rng, scene.pixels), floor_m)
        if self.kinds["machines"] and rng.random() < 0.7:
            model = self.pictures[rng.choice(self.kinds["machines"])]
            pixels = _roughened(rng, pixels, scene.pixels, model)
        truth = site.truth(actors, view, floor_m)
        is_plain = boxes.sizes(truth.xyxy).min(1) > 3
        return Picture(pixels, replace(truth, scores=is_plain * 1.0), scene.checked)


def plausible(found: Boxes, guessed: set[str]) -> Boxes:
    """A guessed part must lie in a machine, and a guessed machine must have parts."""
    is_part, is_whole = np.isin(found.labels, PARTS), found.labels == MACHINE
    within = (boxes.inside(found.xyxy, found.xyxy) > 0.7) & is_part[:, None] & is_whole
    is_machine = is_whole & ((within.sum(0) >= 2) | (MACHINE not in guessed))
    is_sound = is_machine | within[:, is_machine].any(1) | ~(is_part | is_whole)
    return found[is_sound | ~np.isin(found.labels, list(guessed))]


def any_rig(rng: Generator, rigs: Sequence[Rig]) -> Rig:
    if not rigs or rng.random() < 0.45:
        return machines.generated(rng)
    rig = rigs[int(rng.integers(len(rigs)))]
    return machines.with_bucket(rig, rng) if rng.random() < 0.4 else rig


def _roughened(rng: Generator, pixels: Pixels, backdrop: Pixels, model: Picture) -> Pixels:
    """Rendered paint is too plain: lend it the hoses, grilles and dents of a real machine."""
    x1, y1, x2, y2 = boxes.around(model.boxes.xyxy).astype(int)
    real = cv2.cvtColor(model.pixels[y1 : y2 + 1, x1 : x2 + 1], cv2.COLOR_RGB2GRAY)
    real = cv2.resize(
        real, None, fx=(scale := rng.uniform(0.3, 1)), fy=scale, interpolation=cv2.INTER_AREA
    )
    grey = _tiled(rng, real, pixels.shape[1::-1]).astype(np.float32)
    detail = (grey - cv2.GaussianBlur(grey, (0, 0), rng.uniform(1.5, 5))) * rng.uniform(0.5, 1.6)
    sharp = cv2.addWeighted(pixels, 1.6, cv2.GaussianBlur(pixels, (0, 0), 1.2), -0.6, 0)
    rough = (sharp * (1 + detail[..., None] / 220) + 0.4 * detail[..., None]).clip(0, 255)
    return np.where((pixels != backdrop).any(-1, keepdims=True), rough.astype(np.uint8), pixels)


def _soils(picture: Picture) -> list[Pixels]:
    """The ground in front of the machines in a photo, if there is enough of it."""
    below = picture.pixels[int(picture.boxes.xyxy[:, 3].max()) + 2 :]
    below = below[below.std((1, 2)) > 12]  # not a plain backdrop, nor an agency's bar
    below = below[np.abs(np.median(below[..., 1], 1) - 125) < 100]
    return [below] if len(below) >= 45 else []


def _tiled(rng: Generator, soil: Pixels, size: Size) -> Pixels:
    matrix = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 12), rng.uniform(0.5, 1.6))
    matrix[:, 2] = -rng.uniform(0, 500, 2)
    return cv2.warpAffine(soil, matrix, size, borderMode=cv2.BORDER_REFLECT)


def _any_pose(rng: Generator, rig: Rig) -> Pose:
    """With the arm along x, and the tracks any way under it."""
    heading = rng.uniform(0, 2 * np.pi) if rng.random() < 0.6 else 0
    height_m = rng.uniform(-1.8, 0.2) if rng.random() < 0.35 else rng.uniform(0, 4)
    reach_m = rng.uniform(0.45, 1) * rig.longest_reach_m
    return Pose(0, 0, heading, -heading, reach_m, height_m, rng.uniform(2.3, 5.3))


def _machine_draws(labels: set[str]) -> int:
    return 3 if labels & set(PARTS) else int(MACHINE in labels)


def _worker_draws(labels: set[str]) -> int:
    others = labels - set(FAMILIES[0])
    return _RARE_WORKER if others - {"worker_upright"} else len(others)


def _cropped(rng: Generator, picture: Picture, size: Size) -> Picture:
    full, things = np.array(picture.pixels.shape[1::-1]), picture.boxes
    if not len(things):
        return samples.crop(rng, picture, size, between(rng, 0.4, 1), rng.random(2) * full)
    draws = np.where(things.labels == "worker_upright", 1, _RARE_WORKER)
    focus = things.xyxy[rng.choice(len(things), p=draws / draws.sum())]
    if not len(machine := things.of(FAMILIES[0])):
        scale = between(rng, 200, 560) / full.max()
        scale = min(scale, 1.25 * (size / boxes.sizes(focus)).min())
    elif rng.random() < 0.12 and len(bucket := things.of(["bucket"])):
        focus = bucket.xyxy[0]
        scale = min(rng.uniform(0.25, 0.55) * min(size) / boxes.sizes(focus).max(), 2.2)
    else:
        whole = boxes.around(machine.xyxy)
        scale = between(rng, 0.65, 1.85) * (size / boxes.sizes(whole)).min()
        focus = (whole + focus) / 2
    return samples.crop(rng, picture, size, scale, boxes.centres(focus).tolist())


def _cut_machines(picture: Picture) -> list[Cutout]:
    """The body has no box of its own: it stands on the wheelbase, about as high as the cabin."""
    things = picture.boxes.of(FAMILIES[0])
    whole, base = things.of([MACHINE]), things.of(["cabin", "wheelbase"])
    if len(whole) != 1 or len(base) != 2:
        return []
    body = boxes.grown(boxes.around(base.xyxy), 0.15).reshape(2, 2).clip(*whole.xyxy.reshape(2, 2))
    core = boxes.joined([things.of(PARTS), Boxes.certain(body, [MACHINE])])
    return [cut] if (cut := cutouts.cut(picture, things, core)) else []


def _cut_workers(picture: Picture) -> list[Cutout]:
    """Those who stand alone and whole in the photo."""
    people, found = picture.boxes.of(POSTURES), []
    is_alone = (boxes.inside(people.xyxy, people.xyxy) > 0.12).sum(1) == 1
    is_whole = (people.xyxy[:, 3] < 0.98 * len(picture.pixels)) & (
        boxes.sizes(people.xyxy)[:, 1] > 45
    )
    for index in np.flatnonzero(is_alone & is_whole):
        person = people[[index]]
        if cut := cutouts.cut(picture, person, person):
            found += [cut] * (_RARE_WORKER if person.labels[0] == "crouching" else 1)
    return found
