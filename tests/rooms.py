"""Scans and clouds to upload."""

import io
import zipfile

import numpy as np

LYING = ("drill", "hammer", "drill")  # two alike must stay two


def zipped(files):
    """Of a folder, or of names and their bytes."""
    if not isinstance(files, dict):
        files = {f"Untitled scan/{path.name}": path.read_bytes() for path in files.iterdir()}
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def corner(count=6000, origin=(0, 0, 0)):
    """A floor of 4 by 3 m and one wall, with z up."""
    points = np.random.default_rng(0).random((count, 3)) * (4, 3, 2)
    points[: count * 2 // 3, 2] = points[count * 2 // 3 :, 1] = 0
    return points.round(3) + origin


def ply(points):
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(points)}"]
    header += [*(f"property double {axis}" for axis in "xyz"), "end_header", ""]
    return "\n".join(header).encode() + points.astype("<f8").tobytes()


def square(at, half_m=0.25):
    return [
        [at[0] + x * half_m, at[1] + y * half_m] for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))
    ]
