"""What a cloud's header claims. The libraries reserve memory for it before they read a point.

Any error but `BadInputError` means that the file is damaged.
"""

import re
import struct
from dataclasses import dataclass
from pathlib import Path

from ml.errors import BadInputError

MAX_VALUES = 100  # of one point; a Gaussian splat has 62
MAX_CHUNK_BYTES = 256 * 10**6
_LZF_RATIO = 100  # it cannot pack tighter
_LAS_RECORD_BYTES = 54
_PCD_KEYS = {"VERSION", "FIELDS", "SIZE", "TYPE", "COUNT", "WIDTH", "HEIGHT", "VIEWPOINT", "POINTS"}
_PCD_TYPES = b"I1 I2 I4 I8 U1 U2 U4 U8 F4 F8".split()


@dataclass(frozen=True)
class Claim:
    points: int
    values: int  # of each
    room_bytes: int

    def check(self) -> None:
        if self.values > MAX_VALUES:
            raise BadInputError(f"A point may have {MAX_VALUES} values. Export fewer fields.")
        if self.points * self.values > self.room_bytes:
            raise ValueError


def start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8192)


def of_ply(path: Path) -> Claim:
    head, is_whole, _ = start(path).partition(b"end_header")
    vertices = re.findall(rb"element\s+vertex\s+(\d+)\s(.*?)(?=element\s|\Z)", head, re.DOTALL)
    ((count, fields),) = vertices if is_whole else []
    return Claim(int(count), fields.count(b"property"), path.stat().st_size)


def of_pcd(path: Path) -> Claim:
    """Strict, since Open3D crashes on a header whose lines disagree."""
    head, _, rest = start(path).partition(b"\nDATA ")
    form, _, body = rest.partition(b"\n")
    lines = [
        words for line in head.split(b"\n") if (words := line.split()) and words[0][:1] != b"#"
    ]
    said = {key.decode(): words for key, *words in lines}
    names = said["FIELDS"]
    counts = [int(each) for each in said.get("COUNT", [1] * len(names))]
    kinds = zip(said["TYPE"], said["SIZE"], counts, names, strict=True)
    width, height = (int(said.get(key, [1])[0]) for key in ("WIDTH", "HEIGHT"))
    points, room = int(said.get("POINTS", [width * height])[0]), path.stat().st_size
    if not (
        len(said) == len(lines)
        and said.keys() <= _PCD_KEYS
        and all(kind + size in _PCD_TYPES and count > 0 for kind, size, count, _ in kinds)
        and all(names.count(axis) == 1 for axis in (b"x", b"y", b"z"))
        and min(width, height) >= 0
        and form.strip() in (b"ascii", b"binary", b"binary_compressed")
    ):
        raise ValueError
    if b"compressed" in form:
        packed, unpacked = struct.unpack_from("<II", body)
        stride = sum(int(size) * count for size, count in zip(said["SIZE"], counts, strict=True))
        if packed > room or not points * stride <= unpacked <= _LZF_RATIO * packed:
            raise ValueError
        room = unpacked
    return Claim(max(points, width * height), sum(counts), room)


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
