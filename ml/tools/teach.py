"""Teaches a tool model more tools, or a site's own: an adapter for each of its two networks."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import torch

from ml import cards
from ml.detection import fit as detection
from ml.detection import network
from ml.detection import teach as detector
from ml.detection.datasets import Photo
from ml.detection.learning import DEVICE
from ml.teaching import memory, replay
from ml.teaching.memory import Rows
from ml.tools import classifier, examples, fit, scenes
from ml.tools.classifier import PLACE, Classifier
from ml.tools.scenes import Scenes

STEPS = 200
RECIPE = replay.Recipe(replay.ONE_OF, PLACE)
_REMEMBERED, _RENDERED = 880, 160


def teach(
    folders: Sequence[Path],
    photos: Sequence[Photo],
    added: set[str],
    out: Path,
    parent: cards.Model,
    progress: Callable[[str, float], None],
    about: cards.About | None,
    steps: int | None,
) -> cards.Model:
    labels, steps = cards.extended(parent, added), steps or STEPS
    namer, finder = classifier.load(parent), network.load(parent)
    real = [(fit.with_outlines(namer, examples.outlined(photo)), 1.0) for photo in photos]
    made = list(scenes.rendered(min(20 + steps, _RENDERED)))
    source = Scenes(real, examples.backgrounds(folders), made, labels)
    arrays, lesson = {}, detection.Lesson(source, labels)
    for batches, recipe, (start, middle, end) in (
        (_named(namer, source, labels, steps), RECIPE, (0, 0.33, 0.38)),
        (detector.seen(finder, lesson, steps), detector.RECIPE, (0.38, 0.88, 1)),
    ):
        site = replay.gathered(batches, steps, replay.part(progress, start, middle))
        arrays |= replay.taught(parent, labels, site, recipe, replay.part(progress, middle, end))
    shape = parent.card.network | {"rivals": labels}
    return replay.saved(out, parent, arrays, labels, photos, about, network=shape)


def remembered(
    namer: Classifier, source: Scenes, labels: Sequence[str], steps: int
) -> dict[str, Any]:
    rows = _named(namer, source, labels, min(steps, _REMEMBERED // fit.BATCH))
    return memory.arrays(memory.joined(rows), PLACE)


@torch.no_grad()
def _named(namer: Classifier, source: Scenes, labels: Sequence[str], steps: int) -> Iterator[Rows]:
    namer.to(DEVICE, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
    for pixels, classes, *_ in fit.batches(source, [], labels, steps):
        yield Rows(*namer.described(pixels.to(DEVICE)), torch.eye(len(labels) + 1)[classes])
