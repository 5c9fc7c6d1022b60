"""Fuzzes the parsers that this project wrote, with atheris: `make fuzz`.

A parser may take an input or refuse it. Any other error is a finding, and its input is kept.
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
import traceback
import warnings
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import atheris
import click
import django
import numpy as np
from django.core.exceptions import ValidationError
from PIL import Image

from ml.errors import BadInputError
from ml.pose.skeletons import JOINTS

_TOKEN = re.compile(rb'"[^"\n]{0,30}"|[-+]?\d[\d.]*|[A-Za-z_]+|\[[^][]*\]')
_AWKWARD = [
    *b"0 -1 1e308 -1e308 1e-320 1e30 1e18 99999999999 4294967296 nan inf NaN Infinity".split(),
    *b'null true [] {} [[]] "" "a" .. / \\ % @ : [ ] " , ; |'.split(),
    *(b"25:61:61", b"0000-00-00", b"9999-12-31", b"0001-01-01"),
    *(b"", b"9" * 400, b"9" * 5000, b"\0", b"\n", b"\r", b"\t", b"\xff\xfe", b"\\ud800"),
    *(each.encode() for each in "\u00b2\u0663\u212a\u0130\u2028\ufeff\u2212"),
]
_TURN = np.eye(4).ravel().tolist()
_LENS = {"fx": 60, "fy": 60, "cx": 32, "cy": 24, "depth_units_per_metre": 1000, "width": 64}

# Given the bytes, and a file that holds them among the others that its parser needs.
Parse = Callable[[bytes, Path], object]
TARGETS: dict[str, tuple[Parse, str, list[bytes]]] = {}


def target(file: str, *seeds: object) -> Callable[[Parse], Parse]:
    def listed(parse: Parse) -> Parse:
        texts = (each if isinstance(each, str) else json.dumps(each) for each in seeds)
        TARGETS[parse.__name__] = parse, file, [text.encode() for text in texts]
        return parse

    return listed


def lines(head: str, row: str, count: int = 12) -> str:
    return "\n".join([head, *(row.format(n=n, s=n / 50) for n in range(count)), ""])


def text(content: bytes) -> str:
    return content.decode(errors="replace")


@target("a.csv", 'A note\nFile;Start (s)\n"a b";1,5\n', "file,start_s\na,1\n", "file\tx\na\t1")
def tables(_: bytes, path: Path) -> object:
    return list(import_module("ml.tables").rows(path, ["file"], ["start_s"]))


@target(
    "a.csv",
    lines("time_s,acc_x (g),acc_y (g),acc_z (g)", "{s},0.1,0.{n},1"),
    lines("Zeit;ax;ay;az;gx;gy;gz", "03.01.2027 08:15:00.{n:02};0,1;0;9,8;1;2;{n}"),
    lines("Sample rate 30 Hz\nStart Date 1/3/2027\nStart Time 08:15:00\nx,y,z", "0.1,0.{n},1"),
    lines("1799000000,1799000000,1799000000\n32,32,32", "1,{n},64"),
    lines("epoch,sensor,x,y,z", "17990000000{n:02},acc,0,1,9.8\n17990000000{n:02},gyro,0,1,2"),
    lines("timestamp x y z", "2027-01-03T08:15:00.{n:02}+01:00 0.1 0 1"),
    lines("", "{s}\t0.1\t0.{n}\t1"),
)
def sensor_exports(_: bytes, path: Path) -> object:
    sensors = "ml.media.sensors"
    with import_module(f"{sensors}.sheets").opened(path, path.name) as found:
        preview = import_module(f"{sensors}.preview")
        preview.of_sheets(found)
        given = import_module(f"{sensors}.vocabulary").Corrections()
        recorded = import_module(f"{sensors}.reading").read(found, given)
    return preview.of_streams(recorded), recorded.duration_s


@target(
    "a.json",
    {"unit": "g", "samples": [[1799000000.5, 0, 0.1, 1], [1799000001, 0, 0, 1]]},
    {
        "payload": [
            {"name": name, "time": 1799 * 10**15, "values": {"x": 0, "y": 1, "z": 9.8}}
            for name in ("accelerometer", "gravity", "watch total acceleration")
        ]
    },
)
def pushes(content: bytes, _: Path) -> object:
    try:
        body = json.loads(content)
    except ValueError, RecursionError:  # the API's own parser refuses it
        return None
    its = import_module("apps.crews.pushes")
    return [len(its.readings(body, at)) or its.has_only_a_phone(body) for at in ("wrist", "waist")]


_HEAD = ",".join(["time_s", *(f"{joint}_{axis}" for joint in JOINTS[2:12] for axis in "xy")])
_ROW = "{s}," + ",".join(str(7 * n + 3) for n in range(20))


@target("a.csv", lines(_HEAD, _ROW, 3), lines(_HEAD, f"{_ROW}\n{_ROW}9", 3))
def keypoints(_: bytes, path: Path) -> object:
    return import_module("ml.pose.keypoints").from_table(path)


@target("a_1_keypoints.json", {"people": [{"pose_keypoints_2d": list(range(1, 55))}] * 2})
def openpose(_: bytes, path: Path) -> object:
    return import_module("ml.pose.keypoints").from_openpose(path.parent)


@target(
    "a.ply",
    lines(
        "ply\nformat ascii 1.0\nelement vertex 12\n"
        + "".join(f"property float {axis}\n" for axis in "xyz")
        + "end_header",
        "{n} {s} 1",
    ),
    lines(
        "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH 12\nHEIGHT 1\nPOINTS 12\n"
        "DATA ascii",
        "{n} {s} 1",
    ),
)
def clouds(_: bytes, path: Path) -> object:
    its = import_module("ml.media.clouds")
    return its.format_of(path) and its.read(path)


def _scan(folder: Path, **pictures: str) -> object:
    for mode, name in zip(("RGB", "I;16"), pictures.values(), strict=False):
        if not (folder / name).exists():
            Image.new(mode, (64, 48), 200).save(folder / name)
    return [shot.read() for shot in import_module("ml.media.scans").of_folder(folder).shots]


@target("a.xyz", lines("", "0.1 {s} 1 {n} 40"), lines("U;V;x;y;z", "{n};40;0,1;0;1"))
def point_tables(_: bytes, path: Path) -> object:
    return _scan(path.parent, colour="a.png")


@target("meta.json", _LENS)
def frame_metadata(_: bytes, path: Path) -> object:
    return _scan(path.parent, colour="color.png", depth="depth.png")


@target("frame_1.json", {"intrinsics": [60, 0, 32, 0, 60, 24, 0, 0, 1], "cameraPoseARFrame": _TURN})
def scan_metadata(_: bytes, path: Path) -> object:
    return _scan(path.parent, colour="frame_1.jpg", depth="depth_1.png")


@target(
    "labels.csv",
    "file,label,group,session,start_s,end_s,checked\na.wav,saw,g,s,0.5,2,saw;drill\na.wav,b,g",
)
def labels(_: bytes, path: Path) -> object:
    path.with_name("a.wav").touch()
    return import_module("ml.datasets").load([path.parent], lambda _: 10, is_enclosed=True)


def _photos(folder: Path) -> object:
    files = {"images/a.png": "", "labels/a.txt": "0 .5 .5 .1 .1", "classes.txt": "saw\ndrill"}
    for name, content in files.items():
        if not (path := folder / name).exists():
            path.parent.mkdir(exist_ok=True)
            path.write_text(content)
    return import_module("ml.detection.datasets").load([folder], ())


@target("labels/a.txt", "0 0.5 0.5 0.2 0.2\n1 0,1 0,1 0,1 0,1\n")
def yolo_boxes(_: bytes, path: Path) -> object:
    return _photos(path.parents[1])


@target("index.csv", "image,group,checked\nimages/a.png,yard,saw;drill\n")
def yolo_index(_: bytes, path: Path) -> object:
    return _photos(path.parent)


@target("a.txt", "0,0 1,0 0.5,1", "0.1, 0.1; 0.9, 0.1; 0.9, 0.9", [[0, 0], [1, 0.5], [0.5, 1]])
def zones(content: bytes, _: Path) -> object:
    its = import_module("ml.excavation.zones")
    try:
        corners = json.loads(content)
    except ValueError, RecursionError:
        return its.parsed(text(content))
    return its.checked(corners)


@target(
    "a.txt",
    "rtsp://admin:p@ss%41#/x@camera.example:554/stream1?a=b",
    "http://[2001:db8::1]:88/v?user=admin&pwd=p@ss",
)
def camera_addresses(content: bytes, _: Path) -> object:
    """They are only read. Nothing connects to one."""
    its, address = import_module("apps.cameras.links"), text(content)
    return its.without_secrets(address), [link.through(1) for link in its.readings(address)]


@target("a.txt", "20260103_081500+0100.wav", "a 2026-10-25 at 01.30.00 PM\n2026-01-03\n08:15:00Z")
def start_times(content: bytes, _: Path) -> object:
    name, *tags = text(content).split("\n")
    named = dict(zip(("date", "creation_time"), tags, strict=False))
    return import_module("apps.recordings.start_time").find(name, named)


@target("a.csv", "Element,Area,Method\nW1,Level 1,Plastering\nW2,,\n", "Wall;Method statement\né;b")
def register(content: bytes, _: Path) -> object:
    return list(import_module("apps.inspections.importing")._rows(content))


def _mutated(content: bytes, most: int, seed: int) -> bytes:
    """Flipping bytes seldom makes a number such as 1e308, so half the time a word is swapped."""
    luck, words = random.Random(seed), list(_TOKEN.finditer(content))
    if not words or luck.random() < 0.5:
        return atheris.Mutate(content, most)
    word, new = luck.choice(words), luck.choice(_AWKWARD)
    if luck.random() < 0.3:
        return content.replace(word[0], new)[:most]
    return (content[: word.start()] + new + content[word.end() :])[:most]


def _fuzz(name: str, seconds: int, out: Path, work: Path) -> None:
    """It never returns: libFuzzer ends the process."""
    parse, file, seeds = TARGETS[name]
    (path := work / "given" / file).parent.mkdir(parents=True)
    (corpus := work / "corpus").mkdir()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    warnings.simplefilter("ignore")
    with atheris.instrument_imports(include=["ml", "apps"]):
        for number, seed in enumerate(seeds):
            for each in (corpus / str(number), path):
                each.write_bytes(seed)
            parse(seed, path)  # a seed that is refused would test little

    def one(content: bytes) -> None:
        path.write_bytes(content)
        try:
            parse(content, path)
        except BadInputError, ValidationError:
            pass
        except BaseException as error:  # a panic of polars is no Exception
            *_, last = (x for x in traceback.extract_tb(error.__traceback__) if _is_ours(x))
            kept = out / f"{name}-{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}"
            if not kept.exists():
                kept.write_bytes(content)
                kept.with_suffix(".log").write_text(traceback.format_exc(), errors="replace")

    limits = [f"-max_total_time={seconds}", "-timeout=20", "-rss_limit_mb=2048", "-max_len=8192"]
    options = [*limits, "-seed=1", "-print_final_stats=1", f"-artifact_prefix={out / name}-"]
    atheris.Setup([name, str(corpus), *options], one, custom_mutator=_mutated)
    atheris.Fuzz()


def _is_ours(frame: Any) -> bool:
    return "site-packages" not in frame.filename and Path(frame.filename).is_relative_to(Path.cwd())


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(TARGETS)))
@click.option("--seconds", default=60, help="For each parser.")
@click.option("--out", default=".venv/fuzz", type=click.Path(path_type=Path), help="For findings.")
@click.option("--work", hidden=True, type=click.Path(path_type=Path))
def main(names: tuple[str, ...], seconds: int, out: Path, work: Path | None) -> None:
    out.mkdir(parents=True, exist_ok=True)
    if work:
        _fuzz(names[0], seconds, out, work)
    has_failed = False
    for name in names or TARGETS:
        for old in out.glob(f"{name}-*"):
            old.unlink()
        with tempfile.TemporaryDirectory() as folder:
            options = [f"--seconds={seconds}", f"--out={out}", f"--work={folder}"]
            command = [sys.executable, "-m", "benchmarks.fuzz", name, *options]
            done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        count = re.search(r"executed_units: (\d+)", done.stderr)
        found = sorted(str(each) for each in out.glob(f"{name}-*") if not each.suffix)
        click.echo(f"{name}: {int(count[1]) if count else 0:,} inputs, {len(found)} findings")
        for line in found + [done.stderr[-1000:]] * bool(done.returncode):
            has_failed = True
            click.echo(f"  {line}")
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
