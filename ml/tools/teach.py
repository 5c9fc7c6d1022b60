"""Teaches a tool model more tools, or a site's own: an adapter for each of its two networks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from ml import cards
from ml.detection import fit as detection
from ml.detection import network
from ml.detection import teach as detector
from ml.detection.datasets import Photo
from ml.detection.learning import keep_freed_memory
from ml.progress import Progress
from ml.teaching import memory, replay
from ml.teaching.memory import Rows
from ml.teaching.replay import part
from ml.tools import classifier, examples, fit, scenes
from ml.tools.classifier import PLACE, Classifier
from ml.tools.scenes import Scenes
from ml.training import DEVICE, Parts

STEPS = 200
RECIPE = replay.Recipe(replay.ONE_OF, PLACE, memory_weight=1, noise=0.6, tolerance=0.4)
# The detector need only propose: the classifier will check.
PROPOSING = replace(detector.RECIPE, memory_weight=0.5, noise=0.1, rate=4e-3, hold=1)
_REMEMBERED, _RENDERED = 816, 160


def teach(
    folders: Sequence[Path],
    photos: Sequence[Photo],
    added: set[str],
    out: Path,
    parent: cards.Model,
    progress: Progress,
    about: cards.About | None,
    steps: int | None,
) -> cards.Model:
    labels, steps = cards.extended(parent, added), steps or STEPS
    namer, finder = classifier.load(parent), network.load(parent)
    real = [(fit.with_outlines(namer, examples.outlined(photo)), 1.0) for photo in photos]
    made = list(scenes.rendered(min(20 + steps, _RENDERED)))
    source = Scenes(real, examples.backgrounds(folders), made, labels)
    crops = replay.gathered(_named(namer, source, labels, steps), steps, part(progress, 0, 0.33))
    arrays = replay.taught(parent, labels, crops, RECIPE, part(progress, 0.33, 0.38))
    seen = detector.seen(finder, detection.Lesson(source, labels), steps, labels)
    anchors = replay.gathered(seen, steps, part(progress, 0.38, 0.88))
    # Of a tool that the photos neither show nor deny, the detector is told nothing.
    told = {label for photo in photos for label in photo.labels or photo.checked}
    anchors.truth[:, -len(labels) :][:, [label not in told for label in labels]] = torch.nan
    arrays |= replay.taught(parent, labels, anchors, PROPOSING, part(progress, 0.88, 1))
    return replay.saved(out, parent, arrays, labels, photos, about)


def remembered(
    namer: Classifier, source: Scenes, labels: Sequence[str], steps: int
) -> dict[str, Any]:
    rows = _named(namer, source, labels, min(steps, _REMEMBERED // fit.BATCH))
    return memory.arrays(memory.joined(rows), PLACE)


@torch.no_grad()
def _named(namer: Classifier, source: Scenes, labels: Sequence[str], steps: int) -> Iterator[Rows]:
    keep_freed_memory()
    namer.to(DEVICE, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
    parts = Parts()
    for pixels, classes, *_ in fit.batches(source, [], labels, steps):
        inner, logits = parts.forward(namer.described, pixels)
        yield Rows(inner, logits, torch.eye(len(labels) + 1)[classes])
