"""Skeletons from video: by the detector and BlazePose, or by the operator's own model."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ml.detection import boxes
from ml.detection.boxes import Boxes, Floats, Pixels
from ml.detection.detector import Detector
from ml.errors import BadInputError
from ml.excavation import guard
from ml.excavation.classes import POSTURES
from ml.media import video
from ml.pose import blazepose, crew, skeletons
from ml.pose.crew import Frame
from ml.pose.skeletons import JOINTS, Poses

EVERY_S = 1 / 6
LONGEST_PX = 960
_SEARCHES_EVERY_S, _RECOUNTS_EVERY_S = 1, 2  # with nobody followed, and with somebody
_DETECTOR_PX = 512
_PERSON, _PERHAPS = 0.4, 0.15  # the second needs BlazePose to agree
_LEAST_PX = 48  # of somebody's height, for BlazePose to be worth trying
_MOST_SKELETONS = 3
_FROM_COCO = [0, 0, 6, 8, 10, 5, 7, 9, 12, 14, 16, 11, 13, 15, 2, 1, 4, 3]


@dataclass
class _Followed:
    square: blazepose.Square
    box: Floats


def from_video(path: Path, progress: Callable[[float], None]) -> Poses:
    header = video.probe(path)
    pictures = (
        (time_s, video.upright(frame, LONGEST_PX, enlarge=False))
        for time_s, frame in video.frames(path, EVERY_S)
    )

    def noted(found: Iterable[Frame]) -> Iterator[Frame]:
        for frame in found:
            progress(min(frame.time_s / (header.duration_s or frame.time_s + 1), 1))
            yield frame

    return crew.follow(noted(frames(pictures)), header.duration_s)


def frames(pictures: Iterable[tuple[float, Pixels]]) -> Iterator[Frame]:
    if own := os.environ.get("SITEPORTAL_POSE_MODEL"):
        return _by_ultralytics(_ultralytics(own), pictures)
    blazepose.load()
    detector = guard.starter_detector()
    return _by_blazepose(detector, _ahead(iter(pictures)))


def _ahead[Item](items: Iterator[Item]) -> Iterator[Item]:
    """Decoding goes on in a second thread."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(list, islice(items, 6))
        while batch := coming.result():
            coming = pool.submit(list, islice(items, 6))
            yield from batch


def _by_blazepose(detector: Detector, pictures: Iterable[tuple[float, Pixels]]) -> Iterator[Frame]:
    """It follows a back or a half-hidden body better from its own last answer than from a box."""
    followed, unposed, looked_s = list[_Followed](), 0, -np.inf
    for time_s, pixels in pictures:
        found = _find(pixels, [each.square for each in followed], [])
        if time_s - looked_s + EVERY_S / 2 >= (_RECOUNTS_EVERY_S if found else _SEARCHES_EVERY_S):
            people, looked_s = detector.look(pixels, _DETECTOR_PX, _PERHAPS).of(POSTURES), time_s
            others = _others(people, found)
            tall = others.xyxy[boxes.sizes(others.xyxy).max(1) >= _LEAST_PX]
            squares = [blazepose.around(box) for box in tall[: _MOST_SKELETONS - len(found)]]
            found = _find(pixels, squares, found)
            unposed = int((_others(people, found).scores >= _PERSON).sum())
        followed = [its for _, its in found]
        joints = np.array([each for each, _ in found]).reshape(-1, len(JOINTS), 3)
        yield Frame(time_s, joints, len(found) + unposed)


def _others(people: Boxes, found: list[tuple[Floats, _Followed]]) -> Boxes:
    """Those with no skeleton, the surest first. A box within another is a part of the same."""
    posed = np.array([its.box for _, its in found]).reshape(-1, 4)
    within = boxes.inside(people.xyxy, people.xyxy) > 0.7
    is_again = np.tril(within | within.T, -1).any(1)
    is_posed = (boxes.inside(people.xyxy, posed) > 0.6) | (boxes.inside(posed, people.xyxy).T > 0.6)
    return people[~(is_again | is_posed.any(1))]


def _find(
    pixels: Pixels, squares: list[blazepose.Square], found: list[tuple[Floats, _Followed]]
) -> list[tuple[Floats, _Followed]]:
    """Added to those `found`, unless it is one of them again."""
    for square in squares:
        if (seen := blazepose.find(pixels, square)) and crew.is_somebody(seen[0]):
            box = skeletons.box(seen[0])
            if not any(boxes.iou(box[None], its.box[None]).item() > 0.5 for _, its in found):
                found = [*found, (seen[0], _Followed(seen[1], box))]
    return found


@cache
def _ultralytics(name: str) -> Any:
    from ml.detection.yolo import YOLO

    if not Path(name).exists():
        raise BadInputError("SITEPORTAL_POSE_MODEL names a file that is not there.")
    try:
        model = YOLO(name, task="pose")
        model.predict(np.zeros((64, 64, 3), np.uint8), verbose=False)  # some formats load only now
    except Exception as error:  # each format's library has errors of its own
        raise BadInputError(f"SITEPORTAL_POSE_MODEL cannot be loaded: {error}") from error
    return model


def _by_ultralytics(model: Any, pictures: Iterable[tuple[float, Pixels]]) -> Iterator[Frame]:
    for time_s, pixels in pictures:
        (found,) = model.predict(pixels[..., ::-1], conf=_PERSON, verbose=False)
        if found.keypoints is None or (len(found) and found.keypoints.data.shape[1:] != (17, 3)):
            raise BadInputError("SITEPORTAL_POSE_MODEL must give COCO's 17 joints, with scores.")
        joints = found.keypoints.data.cpu().numpy().reshape(-1, 17, 3)[:, _FROM_COCO]
        joints[:, 1] = 0
        yield Frame(time_s, joints, len(joints))
