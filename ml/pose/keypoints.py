"""Skeletons that another program found: keypoint tables and OpenPose folders."""

import json
import math
import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from ml import tables
from ml.detection.boxes import Floats
from ml.errors import BadInputError
from ml.media.limits import MAX_DURATION_S, TOO_LONG
from ml.pose import crew, skeletons
from ml.pose.crew import Frame
from ml.pose.skeletons import JOINTS, Poses

OPENPOSE_HZ = 30  # its files hold no times
MAX_ROWS = 500_000
_SCORES = ("score", "confidence", "conf", "visibility", "likelihood")
_FARTHEST_PX = 1e7
_NEEDED = [*skeletons.SHOULDERS, *skeletons.ARMS, *skeletons.HIPS]
_EMPTY = ("", "nan", "na", "n/a", "null", "none", "-")
_LAYOUTS = {18 * 3: list(range(18)), 25 * 3: [*range(8), *range(9, 19)]}
_MOST_BYTES, _MOST_PEOPLE = 5 * 10**6, 50  # in one frame


def from_table(path: Path) -> Poses:
    """Rows with one time are several people."""
    faults, times_s, numbers = tables.Faults(), list[float](), list[list[float]]()
    columns: list[str] = []
    for line, row in tables.rows(path, ["time_s"], most=MAX_ROWS):
        columns = columns or _columns(row)
        try:
            time_s, *cells = _numbers(row, columns)
        except BadInputError as fault:
            faults.add(path, line, fault)
        else:
            times_s.append(time_s)
            numbers.append(cells)
    faults.refuse()
    if not numbers:
        raise BadInputError("The table has no rows.")
    order = np.argsort(times_s, kind="stable")
    times, joints = (
        np.array(times_s)[order],
        _scored(np.reshape(numbers, (-1, len(JOINTS), 3))[order]),
    )
    if np.ptp(times) > MAX_DURATION_S:
        raise BadInputError(f"{TOO_LONG} Is time_s in seconds?")
    absent = [JOINTS[each] for each in _NEEDED if not joints[:, each, 2].any()]
    if absent and joints.any():  # or else nobody was there
        raise BadInputError(f"The table has no {', '.join(absent)}. It needs both arms and hips.")
    if not 0 <= times[0] < 3600:  # a clock time, not an offset
        times -= times[0]
    if (np.diff(times) > 0).all():
        is_there = (joints[..., 2] >= skeletons.SEEN).any(1)
        return Poses(
            times, skeletons.with_neck(joints), np.asarray(is_there, int), crew.ends_s(times)
        )
    rows = groupby(range(len(times)), times.__getitem__)
    return crew.follow(
        _frame(float(time_s), np.unique(joints[list(its)], axis=0)) for time_s, its in rows
    )


def from_openpose(folder: Path, rate_hz: float = OPENPOSE_HZ) -> Poses:
    numbered: dict[int, Path] = {}
    for path in folder.iterdir():
        found = re.fullmatch(r"(?!\.).*?(\d+)(_keypoints)?\.json", path.name, re.I)
        if found and numbered.setdefault(int(found[1]), path) != path:
            raise BadInputError("The folder holds the frames of more than one video.")
    if not numbered:
        raise BadInputError(
            "The folder holds no OpenPose files, such as a_000000000000_keypoints.json."
        )
    if (max(numbered) - min(numbered)) / rate_hz > MAX_DURATION_S:
        raise BadInputError(TOO_LONG)
    return crew.follow(
        _openpose_frames(numbered, rate_hz), (max(numbered) - min(numbered) + 1) / rate_hz
    )


def _openpose_frames(numbered: dict[int, Path], rate_hz: float) -> Iterator[Frame]:
    first = min(numbered)
    for number, path in sorted(numbered.items()):
        if path.stat().st_size > _MOST_BYTES:
            raise BadInputError(f"{path.name} is too large to be one frame.")
        try:
            listed = [
                np.array(each.get("pose_keypoints_2d") or each["pose_keypoints"], float)
                for each in json.loads(path.read_bytes())["people"]
            ]
            people = [each.reshape(-1, 3)[_LAYOUTS[each.size]] for each in listed]
        except ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError:
            raise BadInputError(
                f"{path.name} is not OpenPose's JSON, with 18 or 25 joints."
            ) from None
        yield _frame((number - first) / rate_hz, _scored(np.reshape(people, (-1, len(JOINTS), 3))))


def _frame(time_s: float, joints: Floats) -> Frame:
    if len(joints) > _MOST_PEOPLE:
        raise BadInputError(
            f"There are over {_MOST_PEOPLE} people at {time_s:g} s. Check the times."
        )
    return Frame(time_s, joints, sum(map(crew.is_somebody, joints)))


def _columns(row: dict[str, str]) -> list[str]:
    """The time's, then each joint's x, y and score, whether or not the table has them."""
    columns = ["time_s"]
    for joint in JOINTS:
        score = next((name for each in _SCORES if (name := f"{joint}_{each}") in row), "")
        columns += [f"{joint}_x", f"{joint}_y", score or f"{joint}_score"]
    if not any(f"{joint}_x" in row and f"{joint}_y" in row for joint in JOINTS):
        raise BadInputError("The table has no joints, such as left_wrist_x and left_wrist_y.")
    return columns


def _numbers(row: dict[str, str], columns: list[str]) -> list[float]:
    """Beside a decimal point, the comma of 1,234 is no decimal mark."""
    cells = [unicodedata.normalize("NFKC", row.get(name, "")) for name in columns]
    mark = "." if any("." in cell for cell in cells) else ","
    numbers = []
    for name, cell in zip(columns, cells, strict=True):
        try:
            numbers.append(math.nan if cell.lower() in _EMPTY else float(cell.replace(mark, ".")))
        except ValueError:
            raise BadInputError(f"{name} is {cell[:20]!r}, which is not a plain number") from None
    if not math.isfinite(numbers[0]):
        raise BadInputError("time_s holds no time")
    return numbers


def _scored(joints: Floats) -> Floats:
    """A joint with no score is sure. One with no place, or at (0, 0) or (-1, -1), is unseen."""
    x, y = joints[..., 0], joints[..., 1]
    is_seen = (np.maximum(abs(x), abs(y)) < _FARTHEST_PX) & ~((x == y) & np.isin(x, (0, -1)))
    joints[..., 2] = np.nan_to_num(joints[..., 2], nan=1).clip(0, 1)
    return np.where(np.expand_dims(is_seen, -1), joints, 0).astype(np.float32)
