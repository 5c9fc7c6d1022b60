"""What an excavator does, as poses over time. Only `dig` and `break` touch the ground at work."""

from collections.abc import Callable
from dataclasses import astuple, replace

import numpy as np
from numpy.random import Generator

from ml.simulate.machines import Pose, Rig
from ml.spans import Span

EXCAVATING = ("dig", "break")
_CARRIED, _OPEN = 4.9, 2.6  # the bucket's curl


class Routine:
    """Moves follow one another, each easing in and out."""

    def __init__(self, rng: Generator, rig: Rig, pace: float = 1) -> None:
        self.rng, self.pace, self.longest_m = rng, pace, rig.longest_reach_m
        height_m = rng.uniform(0.6, 3) if rng.random() < 0.6 else 0
        swing = rng.uniform(-np.pi, np.pi) if rng.random() < 0.5 else 0
        reach_m, curl = self._reach(0.5, 0.9), rng.uniform(3, 5.2)
        self.poses = [Pose(0, 0, -swing, swing, reach_m, height_m, curl)]
        self.spans: list[Span] = []

    @property
    def duration_s(self) -> float:
        return self.spans[-1].end_s if self.spans else 0

    def at(self, time_s: float) -> Pose:
        index = next((i for i, span in enumerate(self.spans) if time_s < span.end_s), None)
        if index is None:
            return self.poses[-1]
        span = self.spans[index]
        share = (time_s - span.start_s) / (span.end_s - span.start_s)
        eased = (share + share**2 * (3 - 2 * share)) / 2
        before, after = (np.array(astuple(pose)) for pose in self.poses[index : index + 2])
        pose = Pose(*(before + eased * (after - before)))
        if span.label == "break":  # the blows shake the arm
            return replace(pose, height_m=pose.height_m + 0.04 * np.sin(time_s * 47))
        return pose

    def until(self, duration_s: float, *moves: Callable[[Routine], None]) -> Routine:
        while self.duration_s < duration_s:
            moves[self.rng.integers(len(moves))](self)
        return self

    def idle(self) -> None:
        self.go("idle", 3, 14)

    def swing(self) -> None:
        self._clear_ground()
        turn = self.rng.choice((-1, 1)) * self.rng.uniform(0.5, 2.6)
        arm = {"reach_m": self._reach(0.5, 0.9), "height_m": self.rng.uniform(0.8, 3.5)}
        changes = arm if self.rng.random() < 0.5 else {}
        seconds = 1.5 + abs(turn) * 1.6
        self.go("swing", seconds, 1.8 * seconds, swing=self.poses[-1].swing + turn, **changes)

    def drive(self) -> None:
        """Never far from where it began, so that it stays in the picture."""
        self._clear_ground()
        pose = self.poses[-1]
        along = np.array([np.cos(pose.heading), np.sin(pose.heading)])
        metres = self.rng.uniform(2.5, 6) * (-1 if along @ (pose.x_m, pose.y_m) > 0 else 1)
        x_m, y_m = metres * along + (pose.x_m, pose.y_m)
        heading = pose.heading + self.rng.normal(0, 0.25)
        self.go("drive", abs(metres) / 1.3, abs(metres) / 0.5, x_m=x_m, y_m=y_m, heading=heading)

    def dump(self) -> None:
        """Into a lorry, or on to a heap."""
        high = {"reach_m": self._reach(0.6, 0.9), "height_m": self.rng.uniform(1.8, 4)}
        self.go("raise", 2, 4, curl=_CARRIED, **high)
        self._tip()

    def park(self) -> None:
        self.go("lower", 2, 4, height_m=0)
        self.go("idle", 6, 16)

    def dig(self) -> None:
        """One cycle: reach, drag and curl, lift, swing away, tip, and swing back."""
        rng, swing = self.rng, self.poses[-1].swing
        far_m = self._reach(0.72, 0.98)
        near_m = far_m - rng.uniform(1.4, 3.2)
        depth_m = rng.uniform(0.15, 0.7) if rng.random() < 0.55 else rng.uniform(0.7, 2.6)
        self._clear_ground()
        self.go("reach", 1.8, 3.5, reach_m=far_m, height_m=0, curl=rng.uniform(2.4, 3.1))
        for _ in range(1 + (rng.random() < 0.2)):
            bite = {"reach_m": far_m - 0.4, "height_m": -depth_m, "curl": rng.uniform(2.8, 3.3)}
            self.go("dig", 0.8 + depth_m / 2, 1.5 + depth_m, **bite)
            self.go("dig", 2.2, 5, reach_m=near_m, curl=rng.uniform(3.6, 4.3))
        self.go("dig", 1.2, 2.5, reach_m=near_m - 0.3, height_m=0, curl=_CARRIED)
        self.go("lift", 1.5, 3, height_m=rng.uniform(1, 2))
        away = {"reach_m": self._reach(0.6, 0.9), "height_m": rng.uniform(1.8, 4)}
        self.go("swing", 3, 6, swing=swing + rng.choice((-1, 1)) * rng.uniform(0.7, 2), **away)
        self._tip()
        self.go("swing", 3, 5, swing=swing + rng.normal(0, 0.05), height_m=rng.uniform(0.7, 2))

    def hammer(self) -> None:
        """With a breaker: stand it on the ground, sink it in, and shift it a little."""
        reach_m = self._reach(0.55, 0.85)
        self._clear_ground()
        self.go("reach", 2, 3.5, reach_m=reach_m, height_m=0, curl=np.pi)
        for _ in range(self.rng.integers(2, 4)):
            self.go("break", 3, 6, height_m=-self.rng.uniform(0.2, 0.5))
            self.go("break", 0.8, 1.2, height_m=0.25, reach_m=reach_m + self.rng.normal(0, 0.35))
            self.go("break", 0.6, 1, height_m=0)
        self.go("lift", 1.5, 3, height_m=self.rng.uniform(1, 2))

    def _tip(self) -> None:
        self.go("dump", 2, 4, curl=_OPEN, reach_m=min(self.poses[-1].reach_m + 0.6, self.longest_m))

    def _clear_ground(self) -> None:
        if self.poses[-1].height_m < 0.5:
            self.go("raise", 1.5, 3, height_m=self.rng.uniform(0.6, 2))

    def _reach(self, least: float, most: float) -> float:
        return self.rng.uniform(least, most) * self.longest_m

    def go(self, label: str, least_s: float, most_s: float, **changes: float) -> None:
        start_s = self.duration_s
        self.spans.append(
            Span(label, start_s, start_s + self.rng.uniform(least_s, most_s) / self.pace)
        )
        self.poses.append(replace(self.poses[-1], **changes))


HARMLESS = (Routine.idle, Routine.swing, Routine.swing, Routine.drive, Routine.dump, Routine.park)
