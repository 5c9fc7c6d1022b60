"""The ablation table in docs/sound.md: `make ablations`, or `make ablations ARGS="full paper"`.

The ablations get a short training and are scored on the starter's test folds. The two whole recipes
take far longer, so they are scored on the first of those folds. Nothing is calibrated.
"""

import sys
from dataclasses import replace
from pathlib import Path

from ml import datasets
from ml.sound import train, trials
from ml.sound.decoding import Thresholds
from ml.sound.evaluate import Results
from ml.sound.fit import Recipe
from ml.sound.network import Shape

FOLDS, TEST_FOLDS = 4, (2, 3)
STEPS = 300
COLUMNS = ("tagging_f1", "map", "background_flagged", "segment_f1", "event_f1")


def main(folder: Path, wanted: list[str]) -> None:
    examples = datasets.load([folder])
    labels = sorted({label for example in examples for label in example.labels})
    full = train.Plan(train.find_trunk([folder]), labels, Recipe(STEPS), Shape())
    plans = {
        "full": full,
        "no-pretraining": replace(full, start=None, recipe=Recipe(STEPS, from_scratch=True)),
        "no-cnn": replace(full, shape=Shape(cnn=False)),
        "no-gru": replace(full, shape=Shape(gru=False)),
        "no-rhythm": replace(full, shape=Shape(rhythm=False)),
    }
    whole = {
        "paper": replace(full, recipe=None, shape=Shape(rhythm=False)),
        "default": replace(full, recipe=Recipe()),
    }
    plans |= whole
    decodings = {
        "median-filter": Thresholds(0.5, dict.fromkeys(labels, 0.5), 13, median=True),
        "paper-thresholds": plans["paper"].thresholds(),
    }
    print("variant", *COLUMNS, sep="\t")
    for name in wanted or plans:
        ways = {name: plans[name].thresholds()} | (decodings if name == "full" else {})
        results = {way: Results() for way in ways}
        for fold in TEST_FOLDS[:1] if name in whole else TEST_FOLDS:
            listener, held = plans[name].leaving_out(examples, fold, FOLDS, lambda _: None)
            for way, thresholds in ways.items():
                tried = trials.run(replace(listener, thresholds=thresholds), held)
                results[way].add(tried, thresholds.high)
        for way in ways:
            figures = results[way].figures(examples)
            print(way, *(figures[column] for column in COLUMNS), sep="\t", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
