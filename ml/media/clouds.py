"""Point clouds: PLY, PCD, LAS, LAZ and E57. Each library is imported only for its own format."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import closing, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ml.errors import BadInputError
from ml.media import cloud_headers

MAX_POINTS, KEPT = 50 * 10**6, 2 * 10**6
_STARTS = {b"LASF": "las", b"ASTM-E57": "e57", b"ply\n": "ply", b"ply\r": "ply"}
_METRES = {9002: 0.3048, 9003: 1200 / 3937}  # by EPSG's code for feet

Part = tuple[Any, Any]  # points, and their colours or None


@dataclass(frozen=True)
class Cloud:
    points: NDArray[np.float64]  # (n, 3), in metres. Doubles keep a survey's millimetres
    colours: NDArray[np.uint8] | None  # (n, 3)
    count: int  # before it was thinned
    up: str = ""  # the axis, where the format says


def format_of(path: Path) -> str:
    start = cloud_headers.start(path)
    if re.search(rb"^FIELDS .*^DATA ", start, re.MULTILINE | re.DOTALL):
        return "pcd"
    return next((name for magic, name in _STARTS.items() if start.startswith(magic)), "")


def read(path: Path, progress: Callable[[float], None] = lambda _: None) -> Cloud:
    """Evenly thinned to `KEPT` points at most."""
    name = format_of(path)
    reader = _guarded({"las": _las, "e57": _e57}.get(name, _by_open3d)(path), name)
    if not 0 < (count := next(reader)) <= MAX_POINTS:
        raise BadInputError(f"It has {count:,} points. A cloud needs 1 to {MAX_POINTS:,}.")
    parts, seen = [], 0
    for points, colours in reader:
        seen += len(points)
        kept = np.random.default_rng(seen).random(len(points), np.float32) < KEPT / count
        parts.append((points[kept].astype(float), None if colours is None else colours[kept]))
        progress(seen / count)
    if seen < count and name != "e57":
        raise BadInputError(f"The {name.upper()} file is damaged or cut off.")
    return _joined(parts, count, "z" if name in ("las", "e57") else "")


def _guarded(reader: Iterator[Any], name: str) -> Iterator[Any]:
    try:
        yield from reader
    except BadInputError:
        raise
    except Exception as error:  # the three libraries share no other class of error
        raise BadInputError(f"The {name.upper()} file is damaged or cut off.") from error


def _joined(parts: list[Part], count: int, up: str) -> Cloud:
    points = np.concatenate([each for each, _ in parts])
    is_real = np.isfinite(points).all(1) & (np.abs(points).max(1, initial=0) < 1e9) & points.any(1)
    if is_real.sum() < 10:
        raise BadInputError("The cloud has almost no valid points.")
    if any(colours is None for _, colours in parts):
        return Cloud(points[is_real], None, count, up)
    colours = np.nan_to_num(np.concatenate([each for _, each in parts])[is_real])
    most = colours.max()
    scale = 255 if colours.dtype.kind == "f" and most <= 1 else 1 / 257 if most > 255 else 1
    scaled = (colours * np.float32(scale)).astype(np.uint8) if most else None
    return Cloud(points[is_real], scaled, count, up)


def _las(path: Path) -> Iterator[Any]:
    """Each reader gives the number of points, and then the parts."""
    import laspy

    cloud_headers.check_las(path)
    # The parallel reader reserves a whole chunk, of whatever size the file states.
    with laspy.open(path, laz_backend=laspy.LazBackend.Lazrs, read_evlrs=False) as file:
        yield file.header.point_count
        keys = [key for its in file.header.vlrs.get("GeoKeyDirectoryVlr") for key in its.geo_keys]
        unit = next((_METRES.get(key.value_offset, 1) for key in keys if key.id == 3076), 1)
        at_once = min(10**6, cloud_headers.MAX_CHUNK_BYTES // file.header.point_format.size)
        for its in file.chunk_iterator(at_once):
            has_colour = "red" in its.point_format.dimension_names
            colours = np.column_stack([its.red, its.green, its.blue]) if has_colour else None
            yield np.column_stack([its.x, its.y, its.z]) * unit, colours


def _e57(path: Path) -> Iterator[Any]:
    import pye57

    with closing(pye57.E57(str(path))) as file:
        yield sum(file.get_header(each).point_count for each in range(file.scan_count))
        for scan in range(file.scan_count):
            has_colour = "colorRed" in file.get_header(scan).point_fields
            its = file.read_scan(scan, colors=has_colour, ignore_missing_fields=True)
            colours = [its[f"color{each}"] for each in ("Red", "Green", "Blue") if has_colour]
            points = np.column_stack([its.pop(f"cartesian{axis}") for axis in "XYZ"])
            yield points, np.column_stack(colours) if colours else None


def _by_open3d(path: Path) -> Iterator[Any]:
    """Of a cut-off file it gives stray memory. It prints that it failed, but not for a text PCD."""
    import open3d

    claim = (cloud_headers.of_ply if format_of(path) == "ply" else cloud_headers.of_pcd)(path)
    yield (count := claim.points)
    claim.check()
    head, is_text, _ = cloud_headers.start(path).partition(b"\nDATA ascii")
    with path.open("rb") as file:
        if is_text and sum(1 for _ in file) < count + len(head.splitlines()) + 1:
            raise EOFError
    with redirect_stdout(io.StringIO()) as said:
        found = open3d.t.io.read_point_cloud(path, format=format_of(path)).point
    if "failed" in said.getvalue():
        raise EOFError
    yield found.positions.numpy(), found.colors.numpy() if "colors" in found else None
