"""Trains a sound model and writes its card."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ml import cards, runtime, splits
from ml.cards import PRETRAINED
from ml.datasets import Example
from ml.errors import BadInputError
from ml.media.audio import SAMPLE_RATE_HZ
from ml.progress import Progress
from ml.sound import calibrate, clips, export, features, fit, paper, teach, trials, weights
from ml.sound.analyse import Listener
from ml.sound.decoding import Thresholds
from ml.sound.evaluate import Results
from ml.sound.network import Crnn, Shape
from ml.teaching import replay
from ml.training import DEVICE

WANTED = ("nail_gun",)  # in the paper, but in no data that could be had
_LOW, _HIGH, _SMOOTHING_FRAMES = 0.4, 0.65, 9
_PAPER_LOW, _PAPER_HIGH = 0.2, 0.7


@dataclass(frozen=True)
class Plan:
    """How to get from recordings to a network."""

    start: cards.Model | Path | None  # a parent, the public trunk's folder, or random weights
    labels: list[str]
    recipe: fit.Recipe | None  # None for the paper's
    shape: Shape

    def run(self, examples: Sequence[Example], report: fit.Report, seed: int = 0) -> bytes:
        torch.manual_seed(seed)
        rng = np.random.default_rng(seed)
        cuts = [clip for example in examples for clip in clips.cut(example, clips.read(example))]
        network = self._network().to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]
        if not self.recipe:
            return weights.encode(paper.fit(network, cuts, self.labels, rng, report), {})
        fit.fit(network, cuts, self.labels, self.recipe, rng, report)
        return weights.encode(
            network, teach.remembered(network, cuts, self.labels, self.recipe.steps)
        )

    def leaving_out(
        self, examples: Sequence[Example], fold: int, count: int, report: fit.Report
    ) -> tuple[Listener, list[Example]]:
        """A model trained without one fold, and what it can be tested on."""
        rest, held = splits.split(examples, fold, count)
        if not held or not any(example.labels for example in rest):
            raise BadInputError(f"There are too few sessions for {count} folds.")
        if isinstance(self.start, cards.Model):
            held = cards.unseen(self.start, held)
        network = weights.decode(self.run(rest, report, fold), len(self.labels), self.shape)
        session = runtime.Session(export.of(network))
        return Listener(session, self.labels, self.thresholds()), held

    def thresholds(self) -> Thresholds:
        """Before any calibration. A class that the parent knew keeps the parent's."""
        if not self.recipe:
            return Thresholds(_PAPER_LOW, dict.fromkeys(self.labels, _PAPER_HIGH))
        known = self.start.card.thresholds["high"] if isinstance(self.start, cards.Model) else {}
        return Thresholds(_LOW, dict.fromkeys(self.labels, _HIGH) | known, _SMOOTHING_FRAMES)

    def _network(self) -> Crnn:
        if isinstance(self.start, cards.Model):
            network = weights.from_parent(self.start, self.labels)
            network.shape = self.shape
            return network
        if self.start:
            return weights.from_trunk(self.start, self.labels, self.shape)
        return weights.random(self.labels, self.shape)


def train(
    folders: Sequence[Path],
    out: Path,
    start: cards.Model | None,
    report: Progress,
    *,
    steps: int | None = None,
    folds: int = 0,
    as_paper: bool = False,
    about: cards.About | None = None,
    thorough: bool = False,
) -> cards.Model:
    """With `folds`, the card's figures come from models that each leave one fold's sessions out."""
    examples = clips.examples_in(folders)
    about = about or cards.About(
        out.resolve().name, data=[{"name": f.resolve().name} for f in folders]
    )
    if start and replay.suits(start, thorough or as_paper or bool(folds)):
        return teach.teach(examples, out, start, report, about, steps)
    if not any(example.labels for example in examples) and not start:
        raise BadInputError("The data holds only background: there is nothing to learn.")
    labels = sorted(
        {x for e in examples for x in e.labels} | set(start.card.labels if start else ())
    )
    recipe = fit.Recipe(steps=steps) if steps else fit.Recipe()
    plan = Plan(
        start or find_trunk(folders),
        labels,
        None if as_paper else recipe,
        Shape(rhythm=not as_paper),
    )
    thresholds = plan.thresholds()
    figures, high = (
        _cross_validate(plan, examples, folds, report) if folds else ({}, thresholds.high)
    )
    content = plan.run(examples, lambda share: report("Training", share))
    return cards.made(
        out,
        content,
        start,
        about,
        examples,
        weights.TRUNK_CREDIT,
        sense="sound",
        labels=labels,
        needs_teaching=[label for label in WANTED if label not in labels],
        input={"sample_rate_hz": SAMPLE_RATE_HZ, "frame_s": features.FRAME_S},
        network=asdict(plan.shape),
        thresholds=asdict(replace(thresholds, high=high)),
        recipe=asdict(plan.recipe) if plan.recipe else {"paper": True},
        figures=figures,
    )


def find_trunk(folders: Sequence[Path]) -> Path:
    places = [os.environ.get("SITEPORTAL_SOUND_TRUNK", "")]
    places += [str(folder.resolve().parent / PRETRAINED) for folder in folders]
    for place in filter(None, places):
        if (Path(place) / weights.TRUNK_FILE).is_file():
            return Path(place)
    raise BadInputError(
        f"--from pretrained needs the public trunk, {weights.TRUNK_FILE} with its classes.txt. Put "
        "them in a folder named pretrained beside the data set, or name theirs in "
        "SITEPORTAL_SOUND_TRUNK."
    )


def _cross_validate(
    plan: Plan, examples: Sequence[Example], count: int, report: Progress
) -> tuple[dict[str, Any], dict[str, float]]:
    """The figures, and the upper thresholds that all the folds together give.

    The later half of the folds is reported apart: choose a recipe on the earlier half alone.
    """
    earlier: list[trials.Trial] = []
    later: list[trials.Trial] = []
    for fold in range(count):
        stage = partial(report, f"Fold {fold + 1} of {count}")
        half = earlier if fold < count // 2 else later
        half += trials.run(*plan.leaving_out(examples, fold, count, stage))

    def high(tried: list[trials.Trial]) -> dict[str, float]:
        if plan.recipe:
            return calibrate.upper_thresholds(tried, plan.labels)
        return plan.thresholds().high

    results = Results().add(later, high(earlier))
    figures = {
        "protocol": (
            f"{count} folds by session, each scored by a model that was trained on the others, "
            "at thresholds from the other half of the folds. "
            f"`test` pools folds {count // 2 + 1} to {count}. A class with one session is split by "
            "recording. Tagging is on the clips as they are; segments and events are on mixtures "
            "of them."
        ),
        "test": results.figures(examples),
        "all_folds": results.add(earlier, high(later)).figures(examples),
    }
    return figures, high(earlier + later)
