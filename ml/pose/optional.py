"""Skeletons where there is a pose model. Without one, only the times of the pictures."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from ml.detection.boxes import Pixels
from ml.media import video
from ml.pose import blazepose, crew, footage
from ml.pose.crew import Frame
from ml.pose.skeletons import JOINTS, Poses

_NOBODY = np.zeros((0, len(JOINTS), 3))


def is_available() -> bool:
    return bool(os.environ.get("SITEPORTAL_POSE_MODEL")) or blazepose.path().exists()


def frames(pictures: Iterable[tuple[float, Pixels]]) -> Iterator[Frame]:
    return footage.frames(pictures) if is_available() else _empty(pictures)


def from_video(path: Path, progress: Callable[[float], None]) -> Poses:
    if is_available():
        return footage.from_video(path, progress)
    timed = video.frames(path, footage.EVERY_S)
    return crew.follow(_empty(timed), video.probe(path).duration_s)


def _empty(timed: Iterable[tuple[float, object]]) -> Iterator[Frame]:
    return (Frame(time_s, _NOBODY, 0) for time_s, _ in timed)
