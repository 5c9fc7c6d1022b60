"""A stick figure that works through a made-up procedure, with known truth."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator

from ml.datasets import BACKGROUND
from ml.detection.boxes import Floats
from ml.pose.skeletons import BODY, JOINTS, Poses
from ml.spans import Span

# From straight down, in radians: the trunk's lean, the upper arms, the forearms, and the thighs;
# then how far and how often the arms swing.
MOVES = {
    BACKGROUND: (0.0, 0.1, 0.2, 0.0, 0.05, 0.3),
    "brush": (0.1, 1.4, 1.6, 0.0, 0.35, 1.2),
    "fix": (0.0, 2.6, 2.9, 0.0, 0.1, 0.8),
    "level": (0.9, 0.8, 0.9, 0.7, 0.4, 0.4),
    "cartwheel": (2.8, 3.0, 3.0, 2.2, 0.2, 0.5),  # like none of the others
}
ORDER = ("brush", "fix", "level")


def acted(rng: Generator, order: Sequence[str], rate_hz: float = 10) -> tuple[Poses, list[Span]]:
    """By somebody of another build, in another place, each time."""
    spans, time_s = [], 0.0
    for label in (BACKGROUND, *(each for step in order for each in (step, BACKGROUND))):
        spans.append(Span(label, time_s, time_s := time_s + round(rng.uniform(3, 5), 1)))
    times_s = np.arange(0, time_s, 1 / rate_hz)
    edges_s = [edge for span in spans for edge in (span.start_s + 0.3, span.end_s - 0.3)]
    moves = np.repeat([MOVES[span.label] for span in spans], 2, 0) * rng.normal(1, 0.06, 6)
    lean, upper, fore, thigh, swing, swing_hz = (
        np.interp(times_s, edges_s, its) for its in moves.T
    )
    sway = swing * np.sin(2 * np.pi * np.cumsum(swing_hz) / rate_hz)
    joints = np.zeros((len(times_s), len(JOINTS), 3))
    joints[:, 1, :2] = _along(np.pi - lean, 1)
    joints[:, 0, :2] = _along(np.pi - lean, 1.3)
    for side, shoulder, hip in ((-1, 2, 8), (1, 5, 11)):
        joints[:, shoulder, :2] = joints[:, 1, :2] + (0.25 * side, 0)
        joints[:, hip, :2] = (0.15 * side, 0)
        for first, angles, length in (
            (shoulder, (upper + sway, fore + 1.5 * sway), 0.55),
            (hip, (thigh, -0.5 * thigh), 0.85),
        ):
            for joint, angle in enumerate(angles, first):
                joints[:, joint + 1, :2] = joints[:, joint, :2] + _along(angle, length)
    placed = joints[:, :BODY, :2] * rng.uniform(60, 200) + rng.uniform(500, 900, 2)
    joints[:, :BODY] = np.dstack(
        [placed + rng.normal(0, 1, placed.shape), np.ones(placed.shape[:2])]
    )
    return Poses(times_s, joints, np.ones(len(times_s), int), time_s), spans


def write_table(path: Path, poses: Poses) -> Path:
    names = [f"{joint}_{axis}" for joint in JOINTS[:BODY] for axis in "xy"]
    rows = np.column_stack([poses.times_s, poses.joints[:, :BODY, :2].reshape(-1, len(names))])
    np.savetxt(path, rows, "%.3f", ",", header=",".join(["time_s", *names]), comments="")
    return path


def write_data_set(folder: Path, people: int, seed: int) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    rng, rows = np.random.default_rng(seed), ["file,label,group,start_s,end_s"]
    for person in (f"figure_{seed}_{number}" for number in range(people)):
        poses, spans = acted(rng, ORDER)
        write_table(folder / f"{person}.csv", poses)
        rows += [f"{person}.csv,{s.label},{person},{s.start_s:.1f},{s.end_s:.1f}" for s in spans]
    (folder / "labels.csv").write_text("\n".join(rows) + "\n")
    return folder


def _along(angle: Floats, length: float) -> Floats:
    return length * np.column_stack([np.sin(angle), np.cos(angle)])
