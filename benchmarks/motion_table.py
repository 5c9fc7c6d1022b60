"""WorkerNeXt beside its baselines: `python benchmarks/motion_table.py MOTION_DATA [STEPS]`.

Each cell is the share of windows that are right: with a third of the people held out in turn, and
then with a fifth of everybody's windows held out, as in the paper.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from sklearn.ensemble import RandomForestClassifier

from ml.motion import evaluate, material, signals, train
from ml.motion.lessons import Lesson
from ml.motion.signals import Spec
from ml.spans import Span

ROWS = [("lineworkers", (), window) for window in (2, 5, 10)]
ROWS += [("dsads", (), window) for window in (2, 5, 10)]
ROWS += [("dsads", (position,), 5) for position in ("chest", "arm", "leg")]
KINDS = ("workernext", "cnn", "lstm", "forest")


Windows = list[tuple[str, int]]  # a label, and the first sample
Side = list[tuple[Lesson, Windows]]


def windows(lesson: Lesson, spec: Spec) -> Windows:
    stretches = list(lesson.stretches(spec.length))
    return [(label, at) for label, *run in stretches for at in signals.firsts([run], spec.length)]


def statistics(lesson: Lesson, firsts: np.ndarray, spec: Spec) -> np.ndarray:
    x = lesson.signal.windows(firsts, spec.length)
    x = np.concatenate([x, np.linalg.norm(x.reshape(*x.shape[:2], -1, 3), axis=-1)], -1)
    power = np.abs(np.fft.rfft(x, axis=1))[:, 1:]
    bands = [band.mean(1) for band in np.array_split(power, 5, axis=1)]
    return np.hstack([x.mean(1), x.std(1), *np.quantile(x, (0, 0.25, 0.75, 1), 1), *bands])


def score(kind: str, learnt: Side, tested: Side, spec: Spec, steps: int) -> list[bool]:
    def gathered(side: Side) -> tuple[np.ndarray, np.ndarray]:
        given = [statistics(its, np.array([at for _, at in some]), spec) for its, some in side]
        return np.vstack(given), np.array([label for _, some in side for label, _ in some])

    if kind == "forest":
        forest, (given, truth) = RandomForestClassifier(random_state=0), gathered(tested)
        return list(forest.fit(*gathered(learnt)).predict(given) == truth)
    labels = sorted({label for _, some in learnt for label, _ in some})
    taught = [its for its, _ in learnt]
    recogniser, right = train.taught(taught, spec, labels, kind, steps, lambda _: None)[1], []
    for lesson, some in tested:
        firsts = np.unique(
            [*signals.firsts(lesson.signal.runs, spec.length), *(a for _, a in some)]
        )
        said = dict(
            zip(firsts, recogniser.each_window(lesson.signal, firsts).argmax(1), strict=True)
        )
        right += [said[at] == labels.index(label) for label, at in some]
    return right


def leaky(lessons: list[Lesson], spec: Spec) -> tuple[Side, Side]:
    rng, learnt, tested = np.random.default_rng(0), [], []
    for lesson in lessons:
        sides = [], []
        for window in windows(lesson, spec):
            sides[rng.random() < 0.2].append(window)
        rate = spec.rate_hz
        own = [Span(label, at / rate, (at + spec.length) / rate) for label, at in sides[0]]
        learnt.append((replace(lesson, spans=own), sides[0]))
        tested.append((lesson, sides[1]))
    return learnt, tested


def row(task: tuple[Path, int, tuple[str, tuple[str, ...], int]]) -> str:
    folder, steps, (name, positions, window_s) = task
    torch.set_num_threads(1)
    recordings = material.in_folders([folder / name], positions, lambda *_: None)
    spec = train.spec_of(recordings, window_s)
    lessons = evaluate.lessons(recordings, spec)
    each, apart, mixed = [(its, windows(its, spec)) for its in lessons], [], []
    for kind in KINDS:
        right = []
        for fold in range(3):
            learnt = [its for at, its in enumerate(each) if at % 3 != fold]
            right += score(kind, learnt, each[fold::3], spec, steps)
        apart.append(f"{np.mean(right):.1%}")
        mixed.append(f"{np.mean(score(kind, *leaky(lessons, spec), spec, steps)):.1%}")
    where = ", ".join(sorted({position for position, _ in spec.sensors}))
    return f"| {name}: {where} | {window_s} s | {' | '.join(apart)} | {', '.join(mixed)} |"


if __name__ == "__main__":
    steps = int(sys.argv[2]) if sys.argv[2:] else 400
    with ProcessPoolExecutor() as pool:
        for line in pool.map(row, [(Path(sys.argv[1]), steps, each) for each in ROWS]):
            print(line, flush=True)
