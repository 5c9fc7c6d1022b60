"""`siteportal evaluate steps`: frame by frame, and by verdict, on people it was not trained on."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ml import cards
from ml.cards import Model
from ml.errors import BadInputError
from ml.progress import Progress
from ml.steps import methods, recognising, runs, verdicts
from ml.steps.decoding import frames_of
from ml.steps.features import RATE_HZ
from ml.steps.lessons import UNLABELLED
from ml.steps.recognising import Recogniser, Repertoire
from ml.steps.runs import Run

_OUTCOMES = ("pass", "fail", "inconclusive")


def on_folders(model: Model, folders: Sequence[Path], progress: Progress) -> dict[str, Any]:
    every = runs.in_folders(folders, progress)
    if not (unseen := [run for run in every if cards.is_unseen(model, run.example)]):
        raise BadInputError("The model was trained on every group here, so none can test it.")
    tested = [(recognising.of(model), run) for run in unseen]
    return figures(tested, model.card.input["order"]) | {"left_out": len(every) - len(unseen)}


def figures(
    tested: Iterable[tuple[Recogniser | Repertoire, Run]], order: Sequence[str]
) -> dict[str, Any]:
    """A frame that it calls unknown, or cannot see, counts as background."""
    method, truths, answers = methods.in_order(",".join(order)), [], []
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    misordered = {}
    for recogniser, run in tested:
        seen, labels = recogniser.see(run.poses), list(recogniser.labels)
        truths.append(run.classes(labels, round(run.poses.duration_s * RATE_HZ)))
        answers.append(np.zeros_like(truths[-1]))
        for span in seen.steps:
            answers[-1][frames_of(span)] = labels.index(span.label) + 1
        outcome = verdicts.judge(method, seen).outcome
        if run.order == tuple(order):
            outcomes["correct"][outcome] += 1
            for fault, poses in runs.faulty(run):
                outcomes[fault][verdicts.judge(method, recogniser.see(poses)).outcome] += 1
        elif len(run.order) > 1:
            misordered[run.example.path.name] = outcome
    truth, answer = np.concatenate(truths), np.concatenate(answers)
    truth, answer = truth[truth != UNLABELLED], answer[truth != UNLABELLED]
    return {
        "recordings": len(truths),
        "frames_right": _share(truth == answer),
        "classes": {
            label: {
                "frames": int((truth == number).sum()),
                "recall": _share(answer[truth == number] == number),
                "precision": _share(truth[answer == number] == number),
            }
            for number, label in enumerate(labels, 1)
        },
        "runs": {kind: {name: its[name] for name in _OUTCOMES} for kind, its in outcomes.items()},
        "really_faulty": misordered,
    }


def _share(is_right: np.ndarray) -> float | None:
    return round(float(is_right.mean()), 3) if len(is_right) else None
