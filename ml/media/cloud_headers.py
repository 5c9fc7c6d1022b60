"""What a cloud's header claims. The libraries reserve memory for it before they read a point."""

import re
import struct
from pathlib import Path

from ml.errors import BadInputError

MAX_VALUES = 100  # of one point; a Gaussian splat has 62
MAX_CHUNK_BYTES = 256 * 10**6
_LZF_RATIO = 100  # it cannot pack tighter
_LAS_RECORD_BYTES = 54


def start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8192)


def points_of_ply(path: Path) -> int:
    head, is_whole, _ = start(path).partition(b"end_header")
    vertices = re.findall(rb"element\s+vertex\s+(\d{1,20})(.*?)(?=element\s|\Z)", head, re.DOTALL)
    if not is_whole or len(vertices) != 1:
        raise ValueError
    count, fields = vertices[0]
    _check_values(fields.count(b"property"))
    return int(count)


def points_of_pcd(path: Path) -> int:
    """Open3D goes by whichever of several lines comes last, so the largest counts."""
    head, _, body = start(path).partition(b"\nDATA")

    def numbers(key: bytes) -> list[int]:
        lines = re.findall(rb"^\s*" + key + rb"\S*(.*)", head, re.MULTILINE)
        return [abs(int(each)) for line in lines for each in line.split()]

    points, width, height = (max(numbers(x), default=0) for x in (b"POINTS", b"WIDTH", b"HEIGHT"))
    _check_values(max(sum(numbers(b"COUNT")), sum(numbers(b"SIZE")) // 8))
    if b"compressed" in (parts := body.partition(b"\n"))[0]:
        packed, unpacked = struct.unpack_from("<II", parts[2])
        if packed > path.stat().st_size or unpacked > _LZF_RATIO * packed:
            raise ValueError
    return max(points, width * height)


def check_room(path: Path, count: int) -> None:
    """Of a PLY or PCD file, each of whose values takes a byte or more unless it is packed."""
    head = start(path)
    fields = re.search(rb"element\s+vertex.*?(?=element\s|end_header)", head, re.DOTALL)
    values = fields[0].count(b"property") if fields else 3
    ratio = _LZF_RATIO if re.search(rb"\nDATA\s+binary_compressed", head) else 1
    if count * values > ratio * path.stat().st_size:
        raise ValueError


def check_las(path: Path) -> None:
    size = path.stat().st_size
    first_point, records, form = struct.unpack_from("<IIB", start(path), 96)
    if not records * _LAS_RECORD_BYTES <= first_point <= min(size, MAX_CHUNK_BYTES):
        raise ValueError
    if form & 0x80:  # LAZ, whose first bytes say where its table of chunks is
        with path.open("rb") as file:
            file.seek(first_point)
            if (table := struct.unpack("<q", file.read(8))[0]) == -1:  # written as a stream
                file.seek(-8, 2)
                (table,) = struct.unpack("<q", file.read(8))
            file.seek(table + 4)
            if int.from_bytes(file.read(4), "little") > size // 16:
                raise ValueError


def _check_values(count: int) -> None:
    if count > MAX_VALUES:
        raise BadInputError(f"A point may have {MAX_VALUES} values. Export fewer fields.")
