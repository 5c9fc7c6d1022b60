"""The quick ones of the hostile files, and what fuzzing has found."""

import pytest

from benchmarks import hostile_files as hostile
from benchmarks.forging import folder, holding, picture
from ml import cards
from ml.errors import BadInputError
from ml.media import audio, clouds, scans
from ml.media.sensors import reading
from ml.pose import keypoints
from ml.tools.analyse import opened

UNSIZED_PCD = b"FIELDS x y z\nCOUNT 1 1 0\nWIDTH 2\nHEIGHT 1\nPOINTS 2\nDATA a\n0 1\n1 1\n"
NOT_TEXT = b"1;\x13" + bytes(7) + b"\n" + b"1;1;\n" * 12 + b"\xff\xff"


def scan(path):
    with opened(path, path.name) as found:
        return [shot.read() for shot in found.shots]


def rows(head, row, count=12):
    return holding("\n".join([head, *(row.format(n=n) for n in range(count))]).encode())


@pytest.mark.parametrize(
    ("read", "case"),
    [
        *((audio.read, case) for case in ("sound at 1 Hz", "sound leaps a year")),
        *((scan, case) for case in ("picture of 5 GB", "ZIP 2,000 deep", "TAR name of 5 GB")),
        *((reading.read_file, case) for case in ("table of 33 GB", "Parquet, wide")),
        (keypoints.from_table, "1.9M keypoints"),
    ],
)
def test_a_file_past_a_limit_is_refused_by_cause(read, case, tmp_path):
    _, name, make, cause = hostile.FILES[case]
    make(tmp_path / name)
    with pytest.raises(BadInputError, match=cause):
        read(tmp_path / name)
    (tmp_path / name).unlink()


@pytest.mark.parametrize("case", ["PCD by its sides", "PCD of long points", "LAZ of many chunks"])
def test_a_clouds_header_is_not_believed(case, tmp_path):
    name, make, cause = hostile.CLOUDS[case]
    make(tmp_path / name)
    with pytest.raises(BadInputError, match=cause):
        clouds.read(tmp_path / name)


def test_a_huge_card_is_not_read(tmp_path):
    holding(size=cards.MAX_CARD_BYTES + 1)(tmp_path / cards.CARD)
    with pytest.raises(BadInputError, match="larger than 20 MB"):
        cards.load(tmp_path, None)


@pytest.mark.parametrize(
    ("read", "make", "cause"),
    [
        (clouds.read, holding(UNSIZED_PCD), "damaged"),
        (reading.read_file, rows("time,x,y,z", "2027-01-03T08:15:00.{n}+25:00,0,0,1"), "date"),
        (reading.read_file, rows("ms,date,x,y,z", "{n}e30,2027-01-03 08:15:00.{n},0,0,1"), "range"),
        (
            keypoints.from_openpose,
            folder({"1.json": holding(b'{"people": [{"pose_keypoints": [', (b"9", 400), b"]}]}")}),
            "not OpenPose",
        ),
        (
            lambda path: scans.of_folder(path).shots[0].read(),
            folder({"a.png": picture(9, 9), "a.xyz": holding(NOT_TEXT)}),
            "a.xyz",
        ),
    ],
)
def test_what_fuzzing_found_is_refused(read, make, cause, tmp_path):
    make(tmp_path / "a")
    with pytest.raises(BadInputError, match=cause):
        read(tmp_path / "a")


def test_sensors_that_share_a_table_start_when_its_second_clock_says(tmp_path):
    row = "\n".join(f"{{n}}00,2027-01-03 08:15:00.{{n}},{kind},0,0.1,1" for kind in ("acc", "gyro"))
    rows("elapsed ms,date,sensor,x,y,z", row, 10)(tmp_path / "a.csv")
    assert f"{reading.read_file(tmp_path / 'a.csv').start}" == "2027-01-03 08:15:00"
