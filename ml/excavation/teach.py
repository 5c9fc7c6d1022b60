"""Teaches a camera model a site's own machines and workers, and what there only looks like one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from numpy.random import Generator

from ml import cards
from ml.detection import boxes, fit, network, samples
from ml.detection import teach as detector
from ml.detection.datasets import Photo, Picture
from ml.detection.detector import Detector
from ml.excavation import spotting, tracking
from ml.excavation.classes import FAMILIES
from ml.excavation.pictures import Pictures
from ml.progress import Progress
from ml.simulate.machines import Rig
from ml.teaching import replay

STEPS = 250
RECIPE = replace(detector.RECIPE, hold=1.5)  # a missed dig costs more than a false alarm


def teach(
    photos: Sequence[Photo],
    rigs: Sequence[Rig],
    added: set[str],
    out: Path,
    parent: cards.Model,
    progress: Progress,
    about: cards.About | None,
    steps: int | None,
) -> cards.Model:
    labels, steps = cards.extended(parent, added), steps or STEPS
    pictures, before = [photo.picture for photo in photos], Detector.of(parent)
    sights = [
        (each, before.look(each.pixels, spotting.LONGEST_PX, tracking.FAINT)) for each in pictures
    ]
    source = partial(_tile, Pictures(pictures, rigs), sights)
    shown = {label for photo in photos for label in photo.labels}
    seen = detector.seen(network.load(parent), fit.Lesson(source, labels, FAMILIES), steps, shown)
    site = replay.gathered(seen, steps, replay.part(progress, 0, 0.8))
    arrays = replay.taught(parent, labels, site, RECIPE, replay.part(progress, 0.8, 1))
    return replay.saved(out, parent, arrays, labels, photos, about)


def _tile(
    usual: Pictures,
    sights: Sequence[tuple[Picture, boxes.Boxes]],
    rng: Generator,
    size: samples.Size,
) -> Picture:
    """Round what was marked or seen, or rendered on the site's own ground, or as usual.

    Without machines on that very ground, it would learn that the ground has none.
    """
    (picture, said), luck = sights[int(rng.integers(len(sights)))], rng.random()
    if luck < 0.2:
        return usual(rng, size)
    scale = samples.between(rng, 0.6, 2.2) * spotting.LONGEST_PX / max(picture.pixels.shape)
    things = boxes.joined([picture.boxes, said])
    if luck < 0.55 and len(things):
        centre = boxes.centres(things.xyxy[rng.integers(len(things))])
        return samples.crop(rng, picture, size, scale, centre.tolist())
    anywhere = rng.random(2) * picture.pixels.shape[1::-1]
    ground = samples.crop(rng, picture, size, scale, anywhere.tolist())
    return ground if len(ground.boxes) else usual.rendered(rng, ground)
