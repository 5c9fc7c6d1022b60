"""Small files that claim or expand to huge things, each given to the command under a cap on memory
and time: `make hostile`."""

import json
import os
import shutil
import struct
import subprocess
import sys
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
import pytest
import soundfile
from PIL import Image

from ml import cards
from ml.simulate import procedures
from tests import sounds

CAP_BYTES, CAP_CPU_S, CAP_WALL_S = 2 * 2**30, 20, 120
GB = 10**9
SENSOR = b"time_s,acc_x,acc_y,acc_z\n" + b"".join(b"%.2f,0,0.1,1\n" % (n / 50) for n in range(999))
JOINTS = b"time_s,left_wrist_x,left_wrist_y\n"
LABELS = b"file,label,group,start_s,end_s\n"
COMMAND = "from siteportal.cli import main; main()"
CAPS = f"""
from resource import *
setrlimit(RLIMIT_DATA, ({CAP_BYTES},) * 2), setrlimit(RLIMIT_CPU, ({CAP_CPU_S},) * 2)
"""
READ_CLOUD = """
import pathlib, sys
from ml import errors
from ml.media import clouds
try:
    clouds.read(pathlib.Path(sys.argv[1]))
except errors.BadInputError as error:
    sys.exit(str(error))
"""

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


DEEP = holding((b"[", 500_000))
MB = b"1" * 10**6
# What is wrong: the senses that read it, a name, how to make it, and words of the refusal.
FILES: dict[str, tuple[str, str, Make, str]] = {
    "33 GB": ("sound excavation steps", "a.mp4", holding(b"a", size=33 * GB), "larger than 32 GB"),
    "sound at 1 Hz": ("sound", "a.wav", wav(1, 80_000), "sample rate"),
    "sound at 2 GHz": ("sound", "a.wav", patched(wav(8000), (24, "<I", 2**31 - 1)), "sample rate"),
    "64 channels": ("sound", "a.wav", wav(8000, channels=64), "32 channels"),
    "states 99 days": ("sound", "a.flac", patched(wav(8000), (21, "B", 255)), "25 hours"),
    "sound leaps a year": ("sound", "a.mkv", timed("pcm_s16le", 0, 3 * 10**7), "longer than"),
    "video leaps a year": ("excavation", "a.mkv", timed("ffv1", 0, 3 * 10**7), "25 hours"),
    "video of 16,000 px": ("excavation steps", "a.gif", gif(16_000), "8K"),
    "playlist": ("sound excavation", "a.m3u8", holding(b"#EXTM3U\n#EXTINF:9,\na.m3u8"), "is not a"),
    "4 gigapixels": ("tools excavation", "a.png", png(65_000, 65_000), "80 million pixels"),
    "100 megapixels": ("tools excavation", "a.png", picture(10**4, 10**4), "80 million pixels"),
    "one pixel wide": ("tools excavation", "a.png", picture(1, 79 * 10**6), "pixels on a side"),
    "picture of 5 GB": ("tools", "a.webp", holding(b"RIFF....WEBPVP8 ", size=5 * GB), "500 MB"),
    "comment of 100 MB": (
        *("tools", "a.png"),
        lambda path: png(9, 9, b"zTXta\0\0" + zlib.compress(MB * 100))(path),
        "too large",
    ),
    "50,000 JPEG scans": ("tools excavation", "a.jpg", many_scans, "progressive"),
    "ZIP states 1 PB": ("tools motion", "a.zip", overstated, "8 GB"),
    "ZIP hides its size": ("tools motion", "a.zip", understated, "rare compression"),
    "ZIP of 5 million": ("tools motion", "a.zip", long_index, "30,000 files"),
    "ZIP 2,000 deep": ("tools", "a.zip", zipped([("a/" * 2000 + "a", [])]), "deep"),
    "ZIP in a ZIP": ("tools", "a.zip", zipped([("a.zip", [b"PK\5\6", bytes(18)])]), "one scan"),
    "TAR name of 5 GB": ("tools", "a.tar", holding(tar_entry(b"L", 5 * GB), size=6 * GB), "30,000"),
    "TAR of folders": ("tools", "a.tar", holding((tar_entry(b"5"), 10**6)), "30,000 files"),
    "TAR of headers": ("tools", "a.tar", holding((tar_entry(b"x"), 10**4)), "damaged"),
    "depth of 79 Mpx": ("tools", "a", frame(depth=picture(10_240, 7680, "I;16")), "20 million"),
    "nested meta.json": ("tools", "a", frame(meta=DEEP), "not JSON"),
    "meta.json of 5 GB": ("tools", "a", frame(meta=holding(b"{", size=5 * GB)), "not JSON"),
    "points in 8M lines": (
        *("tools", "a"),
        folder({"a.jpg": picture(64, 64, "RGB"), "a.xyz": holding((b"1 1 1\n", 8 * 10**6))}),
        "lines",
    ),
    "table of 33 GB": ("motion", "a.csv", holding(SENSOR, size=33 * GB), "8 GB"),
    "cell of 2 GB": ("motion", "a.zip", zipped([("a.csv", [SENSOR, *[MB] * 2000])]), "line"),
    "100 million rows": (
        *("motion", "a.zip"),
        lambda path: zipped([("a.csv", [SENSOR, *[b"1,1,1,1\n" * 10**6] * 100])])(path),
        "20,000,000 rows",
    ),
    "5,000 columns": ("motion", "a.csv", holding((b"1," * 5000 + b"\n", 9)), "500 columns"),
    "readings of a year": ("motion", "a.csv", holding(SENSOR, b"31000000,0,0,1\n"), "25 hours"),
    "201 tables": ("motion", "a.zip", zipped([(f"{n}", [SENSOR]) for n in range(201)]), "200"),
    "Parquet, long": ("motion", "a.parquet", parquet(21 * 10**6), "20,000,000 rows"),
    "Parquet, wide": ("motion", "a.parquet", parquet(99, 3000), "500 columns"),
    "Parquet that swells": ("motion", "a.parquet", swollen_parquet, "GB to unpack"),
    "Parquet, both": ("motion", "a.parquet", parquet(10**6, 160), "readings"),
    "keypoints of 5 GB": ("steps", "a.csv", holding(JOINTS, size=5 * GB), "50 MB"),
    "49M empty lines": ("steps", "a.csv", holding((b"\n", 49 * 10**6)), "lines"),
    "49M columns": ("steps", "a.csv", holding(JOINTS, (b",", 49 * 10**6)), "characters"),
    "no header": ("steps", "a.csv", holding((b"a,b;c|d\t" * 12 + b"\n", 499_000)), "no header"),
    "noise": ("steps", "a.csv", lambda path: path.write_bytes(os.urandom(49 * 10**6)), "a.csv"),
    "1.9M keypoints": ("steps", "a.csv", holding(JOINTS, (b"1,2,3\n", 1_900_000)), "500,000"),
    "499,000 faults": ("steps", "a.csv", holding(JOINTS, (b"1,2,x\n", 499_000)), "plain number"),
    "keypoints of a year": ("steps", "a.csv", holding(JOINTS, b"0,2,3\n3e7,2,3"), "25 hours"),
    "nested OpenPose": ("steps", "a", folder({"0.json": DEEP}), "not OpenPose"),
    "OpenPose of 5 GB": ("steps", "a", folder({"0.json": holding(size=5 * GB)}), "too large"),
    "OpenPose of a year": ("steps", "a", folder({"0.json": DEEP, f"{GB}.json": DEEP}), "25 hours"),
}
CLOUDS: dict[str, tuple[str, Make, str]] = {
    "PLY of 4 billion": ("a.ply", ply(4 * GB), "50,000,000"),
    "PLY that is not there": ("a.ply", ply(5 * 10**7, 90), "cut off"),
    "PCD counted twice": ("a.pcd", pcd(f"POINTS 99\nPOINTS {2 * GB}"), "damaged"),
    "PCD by its sides": ("a.pcd", pcd("POINTS 99\nWIDTH 40000\nHEIGHT 40000"), "50,000,000"),
    "PCD of long points": ("a.pcd", pcd("WIDTH 99\nHEIGHT 1\nPOINTS 99", count=10**8), "values"),
    "PCD unpacks to 4 GB": (
        "a.pcd",
        pcd("POINTS 99", "binary_compressed", struct.pack("<II", 9, 4 * GB) + bytes(9)),
        "damaged",
    ),
    "LAS of 4 billion": ("a.las", patched(las, (107, "<I", 4 * GB)), "50,000,000"),
    "LAS of long points": ("a.las", patched(las, (105, "<H", 65_000), (107, "<I", 10**7)), "LAS"),
    "LAS of many records": ("a.las", patched(las, (100, "<I", 4 * GB)), "damaged"),
    "LAS of a long header": ("a.las", patched(las, (96, "<I", 4 * GB)), "damaged"),
    "LAZ of many chunks": ("a.laz", laz_chunks, "damaged"),
    "E57 of 51 million": ("a.e57", e57, "50,000,000"),
}
DATA_SETS: dict[str, tuple[str, Make, str]] = {
    "labels of 5 GB": ("sound", folder({"labels.csv": holding(LABELS, size=5 * GB)}), "50 MB"),
    "2 million absent files": ("sound", recordings(b"b,a,a\n" * 1_990_000), "no file b"),
    "a million labels": ("sound", recordings(b"a.wav,a,a,0,1\n" * 10**6), "10,000 labels"),
    "9,000 classes": (
        "sound",
        recordings(*(b"a.wav,c%d,a\n" % n for n in range(9000))),
        "1,000 classes",
    ),
    "200 hours": ("sound", hours_of_silence, "hours"),
    "a million classes": ("tools", photos(classes=holding((b"a\n", 10**6))), "1,000"),
    "a million boxes": ("tools", photos(boxes=holding((b"0 .5 .5 .2 .2\n", 10**6))), "1,000"),
    "a huge picture": ("tools", photos(image=png(65_000, 65_000)), "80 million pixels"),
    "20,001 pictures": ("tools", too_many_photos, "20,000 pictures"),
}


def card(**changes: dict[str, int]) -> Make:
    def make(path: Path) -> None:
        fields = json.loads(path.read_bytes())
        path.write_text(json.dumps(fields | {at: fields[at] | x for at, x in changes.items()}))

    return make


MODELS: dict[str, tuple[str, str, Make, str]] = {
    "card of 5 GB": ("sound", cards.CARD, holding(b"{", size=5 * GB), "larger than"),
    "weights of 5 GB": ("sound", cards.WEIGHTS, holding(size=5 * GB), "larger than"),
    "nested card": ("sound", cards.CARD, DEEP, "not a model card"),
    "window of a year": ("motion", cards.CARD, card(input={"window_s": 3 * 10**7}), "window"),
    "a billion networks": ("steps", cards.CARD, card(network={"members": GB}), "network"),
}


@pytest.fixture(scope="session")
def models(tmp_path_factory: pytest.TempPathFactory) -> Callable[[str], Path]:
    """The folder of a sense's model. Each is exported here, so that no cap counts that."""
    root = tmp_path_factory.mktemp("models")
    os.environ["SITEPORTAL_CACHE_DIR"] = str(root / "cache")
    data = procedures.write_data_set(root / "data", 2, seed=0)
    (root / "a.wav").write_bytes(sounds.wav(sounds.site(duration_s=5, plan=[])))
    picture(64, 64, "RGB")(root / "a.png")
    for arguments in (
        ["train", "steps", data, "--out", root / "steps", "--steps", "1"],
        ["analyze", "sound", root / "a.wav"],
        *(["analyze", sense, root / "a.png"] for sense in ("tools", "excavation")),
    ):
        subprocess.run([sys.executable, "-c", COMMAND, *arguments], check=True, capture_output=True)
    return lambda sense: root / sense if sense == "steps" else cards.STARTERS / sense


@pytest.fixture
def scratch(tmp_path: Path) -> Iterable[Path]:
    yield tmp_path
    shutil.rmtree(tmp_path)


def refused(cause: str, *arguments: object, program: str = COMMAND) -> None:
    """CUDA is hidden, since it reserves more than the cap."""
    command = [sys.executable, "-c", CAPS + program, *map(str, arguments)]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "-1", "POLARS_MAX_THREADS": "2"}
    done = subprocess.run(
        command, capture_output=True, text=True, env=environment, timeout=CAP_WALL_S
    )
    said = done.stdout + done.stderr
    assert done.returncode == 1 and "Traceback" not in said, said[-600:]
    assert cause in said, said[-600:]


@pytest.mark.parametrize("case", FILES)
def test_a_file(case: str, scratch: Path, models: Callable[[str], Path]) -> None:
    senses, name, make, cause = FILES[case]
    make(scratch / name)
    for sense in senses.split():
        refused(cause, "analyze", sense, scratch / name, "--model", models(sense))


@pytest.mark.parametrize("case", CLOUDS)
def test_a_cloud(case: str, scratch: Path) -> None:
    """Only the portal reads a cloud's points, so its reader is called in the command's place."""
    name, make, cause = CLOUDS[case]
    make(scratch / name)
    refused(cause, scratch / name, program=READ_CLOUD)


@pytest.mark.parametrize("case", DATA_SETS)
def test_a_data_set(case: str, scratch: Path) -> None:
    sense, make, cause = DATA_SETS[case]
    make(scratch / "data")
    refused(cause, "train", sense, scratch / "data", "--out", scratch / "out")


@pytest.mark.parametrize("case", MODELS)
def test_a_model(case: str, scratch: Path, models: Callable[[str], Path]) -> None:
    sense, name, make, cause = MODELS[case]
    make(shutil.copytree(models(sense), scratch / "model") / name)
    given = next(models("steps").parent.glob("data/*[0-9]*.csv")).read_bytes()
    (scratch / "a.csv").write_bytes(given if sense == "steps" else SENSOR)
    refused(cause, "analyze", sense, scratch / "a.csv", "--model", scratch / "model")
