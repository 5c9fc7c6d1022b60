"""One way in for every source of skeletons."""

from collections.abc import Callable
from pathlib import Path

from ml import tables
from ml.errors import BadInputError
from ml.pose import keypoints
from ml.pose.skeletons import Poses


def read(
    path: Path,
    progress: Callable[[float], None] = lambda _: None,
    rate_hz: float = keypoints.OPENPOSE_HZ,
) -> Poses:
    if not path.exists():
        raise BadInputError("There is no such file.")
    if path.is_dir():
        return keypoints.from_openpose(path, rate_hz)
    if tables.is_table(path.name):
        return keypoints.from_table(path)
    from ml.pose import footage  # which loads the detector's libraries

    return footage.from_video(path, progress)
