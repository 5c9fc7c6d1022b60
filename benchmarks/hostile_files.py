"""Small files that claim or expand to huge things, each given to the command under a cap on memory
and time: `make hostile`."""

import json
import os
import shutil
import struct
import subprocess
import sys
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

import pytest

from benchmarks.forging import (
    GB,
    JOINTS,
    LABELS,
    SENSOR,
    Make,
    e57,
    folder,
    frame,
    gif,
    holding,
    hours_of_silence,
    las,
    laz_chunks,
    long_index,
    many_scans,
    overstated,
    parquet,
    patched,
    pcd,
    photos,
    picture,
    ply,
    png,
    recordings,
    swollen_parquet,
    tar_entry,
    timed,
    too_many_photos,
    understated,
    wav,
    zipped,
)
from ml import cards
from ml.simulate import procedures
from tests import sounds

CAP_BYTES, CAP_CPU_S, CAP_WALL_S = 2 * 2**30, 20, 120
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
