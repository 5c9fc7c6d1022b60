"""Makers of files that claim or expand to huge things."""

import json
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

import av
import laspy
import numpy as np
import polars as pl
import pye57
import soundfile
from PIL import Image

GB = 10**9
SENSOR = b"time_s,acc_x,acc_y,acc_z\n" + b"".join(b"%.2f,0,0.1,1\n" % (n / 50) for n in range(999))
JOINTS = b"time_s,left_wrist_x,left_wrist_y\n"
LABELS = b"file,label,group,start_s,end_s\n"

Make = Callable[[Path], object]


def holding(*parts: bytes | tuple[bytes, int], size: int = 0) -> Make:
    """A pair is so many repeats. Up to `size`, the rest is a hole."""

    def make(path: Path) -> None:
        with path.open("wb") as file:
            file.writelines(x if isinstance(x, bytes) else x[0] * x[1] for x in parts)
            file.truncate(max(size, file.tell()))

    return make


def folder(files: dict[str, Make]) -> Make:
    def make(path: Path) -> None:
        for name, its in files.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            its(path / name)

    return make


def patched(make: Make, *changes: tuple[int, str, int]) -> Make:
    """Each change is a place, a format of `struct`, and a number."""

    def patch(path: Path) -> None:
        make(path)
        content = bytearray(path.read_bytes())
        for at, form, number in changes:
            struct.pack_into(form, content, at, number)
        path.write_bytes(content)

    return patch


def wav(rate: int, frames: int = 16_000, channels: int = 1) -> Make:
    return lambda path: soundfile.write(path, np.zeros((frames, channels), np.int16), rate)


def timed(codec: str, *times_s: int) -> Make:
    """A packet at each time, in a live Matroska stream, which states no length."""

    def make(path: Path) -> None:
        with av.open(str(path), "w", options={"live": "1"}) as container:
            is_sound = codec.startswith("pcm")
            stream = container.add_stream(codec, 8000 if is_sound else 1)
            for time_s in times_s:
                if is_sound:
                    frame = av.AudioFrame("s16", "stereo", 800)
                    frame.sample_rate, frame.pts = 8000, time_s * 8000
                else:
                    frame = av.VideoFrame(640, 480, "yuv420p")
                    frame.pts = time_s
                container.mux(stream.encode(frame))
            container.mux(stream.encode())

    return make


def picture(width: int, height: int, mode: str = "1", **options: object) -> Make:
    return lambda path: Image.new(mode, (width, height)).save(path, **options)


def png(width: int, height: int, *chunks: bytes) -> Make:
    """Its header, and no pixels."""
    every = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0), *chunks, b"IDAT"
    framed = (struct.pack(">I", len(x) - 4) + x + struct.pack(">I", zlib.crc32(x)) for x in every)
    return holding(b"\x89PNG\r\n\x1a\n", *framed)


def many_scans(path: Path) -> None:
    """A progressive JPEG, each of whose scans is a pass over the whole picture."""
    picture(8000, 8000, "L", progressive=True)(path)
    content = path.read_bytes()
    last = content.rindex(b"\xff\xda")
    path.write_bytes(content[:last] + content[last:-2] * 50_000 + content[-2:])


def gif(side: int) -> Make:
    sides = struct.pack("<HH", side, side)
    return holding(b"GIF89a", sides, b"\x80", bytes(8), b",", bytes(4), sides, b"\0\2\2D\1\0;")


def zipped(members: Iterable[tuple[str, Iterable[bytes]]], how: int = zipfile.ZIP_DEFLATED) -> Make:
    def make(path: Path) -> None:
        with zipfile.ZipFile(path, "w", how, compresslevel=1) as archive:
            for name, parts in members:
                with archive.open(name, "w") as file:
                    file.writelines(parts)

    return make


def understated(path: Path) -> None:
    """Python's bzip2 reader unpacks all that it has read, whatever size was stated."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_BZIP2) as archive:
        with archive.open("a.csv", "w") as file:
            file.writelines([bytes(10**7)] * 20)
        archive.getinfo("a.csv").file_size = 100


def overstated(path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a.csv", "")
        archive.getinfo("a.csv").file_size = 10**15


def long_index(path: Path) -> None:
    zipped([("a", [])])(path)
    content = path.read_bytes()
    start, end = content.index(b"PK\1\2"), content.index(b"PK\5\6")
    index = content[start:end] * 5_000_000
    tail = content[end : end + 12] + struct.pack("<I", len(index)) + content[end + 16 :]
    holding(content[:start], index, tail)(path)


def tar_entry(kind: bytes, size: int = 0) -> bytes:
    entry = tarfile.TarInfo("a")
    entry.type, entry.size = kind, size
    return entry.tobuf(tarfile.USTAR_FORMAT)


def ply(count: int, more: int = 0) -> Make:
    names = ["x", "y", "z", *(f"p{n}" for n in range(more))]
    head = f"ply\nformat binary_little_endian 1.0\nelement vertex {count}\n"
    fields = "".join(f"property double {name}\n" for name in names)
    return holding(f"{head}{fields}end_header\n".encode(), bytes(2400))


def pcd(lines: str, data: str = "binary", body: bytes = bytes(2400), count: int = 1) -> Make:
    head = f"VERSION .7\nFIELDS x y z a\nSIZE 4 4 4 4\nTYPE F F F F\nCOUNT 1 1 1 {count}\n"
    return holding(f"{head}{lines}\nDATA {data}\n".encode(), body)


def las(path: Path) -> None:
    cloud = laspy.create(point_format=2, file_version="1.2")
    cloud.x = cloud.y = cloud.z = np.arange(100.0)
    cloud.write(path)


def laz_chunks(path: Path) -> None:
    las(path)
    content = path.read_bytes()
    (table,) = struct.unpack_from("<q", content, struct.unpack_from("<I", content, 96)[0])
    patched(las, (table + 4, "<I", 2**32 - 1))(path)


def e57(path: Path) -> None:
    """Points that are all the same take no bits."""
    lib = pye57.libe57
    file = pye57.E57(str(path), "w")
    image, fields = file.image_file, lib.StructureNode(file.image_file)
    for axis in "XYZ":
        fields.set(f"cartesian{axis}", lib.IntegerNode(image, 1, 1, 1))
    points = lib.CompressedVectorNode(image, fields, lib.VectorNode(image, True))
    (scan := lib.StructureNode(image)).set("points", points)
    file.data3d.append(scan)
    ones, buffers = np.ones(10**6), lib.VectorSourceDestBuffer()
    for axis in "XYZ":
        buffers.append(lib.SourceDestBuffer(image, f"cartesian{axis}", ones, len(ones), True, True))
    writer = points.writer(buffers)
    for _ in range(51):
        writer.write(len(ones))
    writer.close()
    file.close()


def parquet(rows: int, sensors: int = 1) -> Make:
    axes = {f"acc{n}_{axis}": pl.lit(0.5, pl.Float32) for n in range(sensors) for axis in "xyz"}
    table = pl.LazyFrame().select(time_ms=pl.int_range(rows)).with_columns(**axes)
    return table.sink_parquet


def swollen_parquet(path: Path) -> None:
    text = pl.select(a=pl.lit("0" * 10**7) + pl.int_range(220).cast(pl.String))
    text.write_parquet(path, statistics=False, data_page_size=2**31 - 1)


def frame(**changed: Make) -> Make:
    lens = {"fx": 500, "fy": 500, "cx": 320, "cy": 240, "depth_units_per_metre": 1000}
    files = {
        "color.jpg": picture(640, 480, "RGB"),
        "depth.png": picture(640, 480, "I;16"),
        "meta.json": holding(json.dumps(lens).encode()),
    }
    return folder({name: changed.get(name.split(".")[0], its) for name, its in files.items()})


def recordings(*rows: bytes) -> Make:
    return folder({"labels.csv": holding(LABELS, *rows), "a.wav": wav(16_000)})


def hours_of_silence(path: Path) -> None:
    names = [f"{n}.flac" for n in range(200)]
    recordings(*(f"{name},drill,{name}\n".encode() for name in names))(path)
    wav(8000, 8000 * 3500)(first := path / names[0])
    for name in names[1:]:
        (path / name).hardlink_to(first)


def photos(**changed: Make) -> Make:
    files = {
        "classes.txt": changed.get("classes", holding(b"hammer\n")),
        "images/a.png": changed.get("image", picture(64, 64)),
        "labels/a.txt": changed.get("boxes", holding(b"0 .5 .5 .2 .2\n")),
    }
    return folder(files)


def too_many_photos(path: Path) -> None:
    photos()(path)
    for number in range(20_000):
        (path / f"images/{number}.png").hardlink_to(path / "images/a.png")
