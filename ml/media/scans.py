"""What a folder holds: a phone's scan, RGB-D frames, a photo and its table, or photos."""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ml import tables
from ml.detection.boxes import Floats
from ml.errors import BadInputError
from ml.media import clouds, depth, pictures
from ml.media.depth import DepthImage, PointTable, View

MAX_FRAMES, MAX_PHOTOS = 5000, 200
FRAME_PX, PHOTO_PX = 960, 2560
_FROM_ARKIT = np.diag([1.0, -1, -1, 1])
_INTRINSICS = ("fx", "fy", "cx", "cy")
_COLUMNS = ("x", "y", "z", "u", "v")
_FARTHEST_M = 50  # of most of a frame: more means other units

Files = dict[str, Path]  # of one folder, by name in lower case


@dataclass(frozen=True)
class Shot:
    read: Callable[[], View]
    pose: Floats | None = None


@dataclass(frozen=True)
class Scan:
    kind: str  # scan, frame, photos or cloud
    shots: list[Shot] = field(default_factory=list)
    cloud: Path | None = None
    up: str = ""  # the axis, where the format says
    notes: list[str] = field(default_factory=list)


def of_file(path: Path, name: str) -> Scan:
    if clouds.format_of(path):
        return Scan("cloud", cloud=path)
    try:
        view = _photo(path, name)
    except pictures.NotAPictureError:
        raise BadInputError(
            "This is not a scan's ZIP, a photo, or a PLY, PCD, LAS, LAZ or E57 cloud."
        ) from None
    return Scan("photos", [Shot(lambda: view)])


def of_folder(root: Path) -> Scan:
    folders: dict[Path, Files] = {}
    for path in sorted(root.rglob("*")):
        if path.is_file() and not re.search(
            r"(^|/)(\.|__MACOSX)", path.relative_to(root).as_posix()
        ):
            folders.setdefault(path.parent, {})[path.name.lower()] = path
    exports = [its for its in folders.values() if _named(its, r"(frame|depth)_\d+\.(json|png)")]
    frames = [its for its in folders.values() if _named(its, r"depth\.png|meta\.json")]
    if len(exports) > 1:
        raise BadInputError("This holds several scans. Give each by itself.")
    if exports or frames:
        return _phone_scan(exports[0]) if exports else _frames(frames)
    every = [path for its in folders.values() for path in its.values()]
    if any(path.name.lower() == "odometry.csv" or path.suffix == ".depth" for path in every):
        raise BadInputError("This app's export cannot be read. Use 3D Scanner App's “All Data”.")
    return _loose(every)


def _loose(every: list[Path]) -> Scan:
    photos = [path for path in every if pictures.is_picture(path)]
    texts = [path for path in every if tables.is_table(path.name) or path.suffix == ".xyz"]
    bare = [path for path in every if clouds.format_of(path)]
    if len(photos) == 1 and len(points := list(filter(_has_numbers, texts))) == 1:
        return Scan("frame", [Shot(partial(_with_table, photos[0], points[0]))])
    if len(bare) == 1:
        unused = ["Its photos have no depth or poses, so they were not searched."] * bool(photos)
        return Scan("cloud", cloud=bare[0], notes=unused)
    if bare or not 0 < len(photos) <= MAX_PHOTOS:
        raise BadInputError(f"It needs one scan, one cloud, or from 1 to {MAX_PHOTOS} photos.")
    if ahead := next(filter(pictures.is_depth, photos), None):
        raise BadInputError(
            f"{ahead.name} holds depth, with no intrinsics that can be read. Give each frame a "
            "folder, with color.jpg, depth.png and meta.json."
        )
    unused = [
        f"{each.name} was not used. Points need one photo, and one table." for each in texts[:1]
    ]
    return Scan("photos", [Shot(partial(_photo, p, p.name)) for p in photos], notes=unused)


def _has_numbers(text: Path) -> bool:
    """Or it is a note."""
    with text.open("rb") as file:
        return len(re.findall(rb"\d[\s,;|\"]", file.read(8192).replace(b"\0", b""))) > 20


def _named(files: Files, pattern: str) -> list[Path]:
    return [path for name, path in files.items() if re.fullmatch(pattern, name)]


def _photo(path: Path, name: str, is_turned: bool = True) -> View:
    try:
        return View(name, *pictures.fitted(path, PHOTO_PX, is_turned))
    except pictures.NotAPictureError as error:
        raise pictures.NotAPictureError(f"{name}: {error}") from error


def _phone_scan(files: Files) -> Scan:
    """3D Scanner App's “All Data”. Only some frames have a picture, and only those are of use."""
    photos = _named(files, r"frame_\d+\.jpe?g")
    if not 0 < len(photos) <= MAX_FRAMES:
        raise BadInputError(f"The scan needs from 1 to {MAX_FRAMES:,} pictures (frame_N.jpg).")
    shots, faults = [], []
    for photo in photos:
        number = photo.stem[len("frame_") :]
        try:
            about = _json(files, f"frame_{number}.json", "intrinsics and pose")
            lens = _numbers(about, "intrinsics", 9, f"frame_{number}.json")[[0, 4, 2, 5]]
            pose = _pose(about, "cameraPoseARFrame", f"frame_{number}.json") @ _FROM_ARKIT
            its = _needed(files, f"depth_{number}.png", "depth"), files.get(f"conf_{number}.png")
            shots.append(Shot(partial(_phone_frame, photo, *its, lens, pose), pose))
        except BadInputError as error:
            faults.append(str(error))
    if not shots:
        raise BadInputError(f"No frame can be used. {faults[0]} Export “All Data” of a LiDAR scan.")
    notes = [
        f"{len(faults)} of {len(photos)} frames were left out. {first}" for first in faults[:1]
    ]
    return Scan("scan", shots, up="y", notes=notes)


def _phone_frame(photo: Path, ahead: Path, sure: Path | None, lens: Floats, pose: Floats) -> View:
    view = _rgbd(photo, ahead, lens, 1000)
    assert isinstance(view.depth, DepthImage)
    if sure and (confidence := pictures.values(sure)).shape == view.depth.ahead_m.shape:
        view.depth.ahead_m[confidence == 0] = np.nan
    return depth.upright(view.name, view.pixels, view.scale, view.depth, pose)


def _frames(folders: list[Files]) -> Scan:
    """Each folder has color.*, depth.png and meta.json. Several need their poses."""
    if len(folders) > MAX_FRAMES:
        raise BadInputError(f"A scan may have {MAX_FRAMES:,} frames.")
    shots = []
    for files in folders:
        name = f"{next(iter(files.values())).parent.name}/meta.json" if folders[1:] else "meta.json"
        if not (colour := _named(files, r"colou?r\.\w+")):
            raise BadInputError("The frame has no picture: color.jpg or color.png is missing.")
        ahead, about = _needed(files, "depth.png", "depth"), _json(files, "meta.json", "intrinsics")
        lens = np.concatenate([_numbers(about, each, 1, name) for each in _INTRINSICS])
        units = _numbers(about, "depth_units_per_metre", 1, name).item()
        pose = _pose(about, "pose", name) if folders[1:] else None
        stated = _numbers(about, "width", 1, name).item() if "width" in about else None
        shots.append(Shot(partial(_rgbd, colour[0], ahead, lens, units, pose, stated), pose))
    return Scan("scan" if folders[1:] else "frame", shots)


def _rgbd(
    photo: Path,
    ahead: Path,
    lens: Floats,
    units: float,
    pose: Floats | None = None,
    lens_width: float | None = None,
) -> View:
    """`lens` is fx, fy, cx and cy, for the picture as it is stored, or else for `lens_width`."""
    try:
        (pixels, scale), stored = pictures.fitted(photo, FRAME_PX, False), pictures.values(ahead)
    except BadInputError as error:
        raise BadInputError(f"{photo.name} or {ahead.name}: {error}") from error
    size = np.array(pixels.shape[1::-1]) * (lens_width / pixels.shape[1] if lens_width else scale)
    if stored.ndim != 2 or stored.dtype.itemsize < 2:
        raise BadInputError(f"{ahead.name} is a picture of depth. It must hold 16-bit distances.")
    if abs(stored.shape[1] / stored.shape[0] * size[1] / size[0] - 1) > 0.02:
        raise BadInputError(f"{ahead.name} and {photo.name} differ in shape, so they do not match.")
    focal, centre = lens[:2] / size, (lens[2:] + 0.5) / size
    if not (units > 0 and (focal > 0.1).all() and (abs(centre - 0.5) < 0.2).all()):
        raise BadInputError(f"The intrinsics do not fit {photo.name}. Was it made smaller?")
    is_known = (stored > 0) & (stored != 2**16 - 1)
    ahead_m = np.where(is_known, stored / units, np.nan).astype(np.float32)
    _check_metres(ahead_m[::4, ::4], "depth_units_per_metre")
    name = photo.name if pose is None else f"{photo.parent.name}/{photo.name}"
    return View(name, pixels, scale, DepthImage(ahead_m, focal, centre), pose)


def _with_table(photo: Path, table: Path) -> View:
    """U and V are of the photo as its sensor stored it, unless they fit it only upright."""
    view, rows = _photo(photo, photo.name, False), _rows(table)
    rows = rows[np.isfinite(rows).all(1) & rows[:, :3].any(1)]
    if len(rows) < 10:
        raise BadInputError(f"{table.name} has almost no points with depth.")
    _check_metres(np.linalg.norm(rows[:, :3], axis=1), f"the units of {table.name}")
    is_in_pixels = np.quantile(rows[:, 3:], 0.95) > 2
    if is_in_pixels and (np.ptp(rows[:, 3]) > np.ptp(rows[:, 4])) != (view.size[0] > view.size[1]):
        view = _photo(photo, photo.name)
    places = (
        (rows[:, 3:] + 0.5) / np.multiply(view.size, view.scale) if is_in_pixels else rows[:, 3:]
    )
    if (is_inside := (abs(places - 0.5) <= 0.5).all(1)).mean() < 0.3:
        raise BadInputError(f"Most of {table.name}'s U and V lie outside {photo.name}.")
    if places.min() < 0.02 and places.max() < 0.55:
        raise BadInputError(f"{table.name}'s U and V are for a smaller picture than {photo.name}.")
    points = PointTable(places[is_inside], rows[is_inside, :3])
    return View(view.name, view.pixels, view.scale, points)


def _rows(table: Path) -> Floats:
    """With a header in any order, or else five numbers a line."""
    with suppress(tables.NoHeaderError):
        named = tables.rows(table, _COLUMNS, _COLUMNS, table.name)
        return _parsed(((line, [row.get(c, "") for c in _COLUMNS]) for line, row in named), table)
    lines = (each.replace(",", ".") if ";" in each else each for each in tables.lines(table))
    cells = [(n, its) for n, e in enumerate(lines, 1) if (its := re.findall(r"[^\s,;/#]+", e))]
    first = [tables.name(each) for _, its in cells[:1] for each in its]
    if sorted(first) == sorted(_COLUMNS):
        return _parsed(cells[1:], table)[:, [first.index(each) for each in _COLUMNS]]
    return _parsed(cells, table)


def _parsed(cells: Iterable[tuple[int, list[str]]], table: Path) -> Floats:
    rows = []
    for line, its in cells:
        try:
            x, y, z, u, v = (float(each or "nan") for each in its)
        except ValueError:
            raise BadInputError(f"{table.name}, line {line}: expected x, y, z, U and V.") from None
        rows.append((x, y, z, u, v))
    return np.array(rows).reshape(-1, 5)


def _check_metres(distances: Floats, what: str) -> None:
    if (known := distances[np.isfinite(distances)]).size and np.median(known) > _FARTHEST_M:
        raise BadInputError(f"Most points lie over {_FARTHEST_M} m away. Check {what}: use metres.")


def _needed(files: Files, name: str, what: str) -> Path:
    if name not in files:
        raise BadInputError(f"There is no {name}, which gives the {what}.")
    return files[name]


def _json(files: Files, name: str, what: str) -> dict[str, Any]:
    try:
        with _needed(files, name, what).open("rb") as file:
            return dict(json.loads(file.read(10**6)))
    except (ValueError, TypeError, RecursionError) as error:
        raise BadInputError(f"{name}, which gives the {what}, is not JSON.") from error


def _numbers(about: dict[str, Any], key: str, count: int, name: str) -> Floats:
    with suppress(ValueError, TypeError, OverflowError):
        if np.isfinite(found := np.array(about.get(key), float).reshape(count)).all():
            return found
    what = "the pose " if "pose" in key.lower() else "the intrinsic " * (key in _INTRINSICS)
    raise BadInputError(f"{name} lacks {what}“{key}”.")


def _pose(about: dict[str, Any], key: str, name: str) -> Floats:
    pose = _numbers(about, key, 16, name).reshape(4, 4)
    if not np.allclose(pose[:, :3].T @ pose[:, :3], np.eye(3), atol=0.02) or pose[3, :3].any():
        raise BadInputError(f"The pose in {name} is not a turn and a shift, given row by row.")
    return pose
