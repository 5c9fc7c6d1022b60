"""The reader of sensor tables."""

import zipfile
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from ml.errors import BadInputError
from ml.media.sensors import reading
from tests import wrists

TABLE = wrists.rows([("walk", 8)], 50)
START = datetime.fromisoformat("2026-06-30 23:59:56")


def read(tmp_path, content, name="a.csv", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return reading.read_file(tmp_path / name, **options)


def text(header, row, table=TABLE):
    return "\n".join([header, *(row(*each) for each in table.tolist())])


def at(seconds):
    return START + timedelta(seconds=seconds)


CLEAN = wrists.csv(TABLE).decode()
SAVED = {
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "a title and empty rows": "Monday, crew 2\n\n" + CLEAN.upper().replace("\n", "\r\n,,,\r\n"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "thousands": text("us;ax;ay;az", lambda t, x, y, z: f"{t * 1e6:,.0f};{x};{y};{z}").replace(
        "us", "Time (µs)"
    ),
    "a column of tasks": text(
        "t,type,x,y,z", lambda t, x, y, z: f"{t},{'rest' if t < 3 else 'drill'},{x},{y},{z}"
    ),
    "two devices": text("t,DeviceName,x,y,z", lambda t, x, y, z: f"{t},A,{x},{y},{z}\n{t},B,0,0,1"),
    "other rates above": text(
        "Heart rate: 72\nFilter frequency: 20 Hz\0\nRate: 50\nx,y,z",
        lambda t, x, y, z: f"{x},{y},{z}",
    ),
    "ticks": text(
        "Update Rate: 50.0Hz\nSampleTime,x,y,z", lambda t, x, y, z: f"{t * 1e4:.0f},{x},{y},{z}"
    ),
    "no padding": text(
        "Date,Time,x,y,z",
        lambda t, x, y, z: f"2026-06-30,9:0:{int(t)}:{round(t % 1 * 1000)},{x},{y},{z}",
    ),
    "spaces": CLEAN.replace(",", "   "),
    "newest first": wrists.csv(TABLE[::-1]),
    "sent twice": wrists.csv(np.vstack([TABLE, TABLE])),
    "no names": wrists.csv(TABLE, ""),
    "a footer": CLEAN + "Total rows: 400\n",
    "other axes first": text(
        "Z,Y,X,Millis",
        lambda t, x, y, z: f"{z * 9.80665},{y * 9.80665},{x * 9.80665},{t * 1000:.0f}",
    ),
    "a row of units": text(
        "t,ax,ay,az\nus,mg,mg,mg", lambda t, x, y, z: f"{t * 1e6:.0f},{x * 1e3},{y * 1e3},{z * 1e3}"
    ),
    "a rate above": text(
        "Sample rate: 50 Hz\nn,xAcc,yAcc,zAcc", lambda t, x, y, z: f"{t * 50:.0f},{x},{y},{z}"
    ),
    "a counter that wraps": text(
        "SampleTime,Acc_X,Acc_Y,Acc_Z",
        lambda t, x, y, z: f"{round(t * 1e6 - 3e6) % 2**32},{x},{y},{z}",
    ),
    "past midnight": text("Time,x,y,z", lambda t, x, y, z: f"{at(t):%I:%M:%S.%f %p},{x},{y},{z}"),
    "day first": text("Date,x,y,z", lambda t, x, y, z: f"{at(t):%d/%m/%Y %H:%M:%S.%f},{x},{y},{z}"),
    "no trailing zeros": text(
        "Date,x,y,z",
        lambda t, x, y, z: f"{at(t):%Y-%m-%d %H:%M}:{at(t).second + t % 1:g}Z,{x},{y},{z}",
    ),
    "whole seconds": text(
        "Timestamp,x,y,z", lambda t, x, y, z: f"{at(t):%Y-%m-%dT%H:%M:%S}Z,{x},{y},{z}"
    ),
    "gravity apart": text(
        "time,userAccelerationX,userAccelerationY,userAccelerationZ,gravityX,gravityY,gravityZ",
        lambda t, x, y, z: f"{t},{x - 1},{y},{z},1,0,0",
    ),
    "sensors in turn": text(
        "t,sensor,x,y,z", lambda t, x, y, z: f"{t},Gyroscope,0,1,0\n{t},Accelerometer,{x},{y},{z}"
    ),
}


@pytest.mark.parametrize("how", SAVED)
def test_however_it_is_saved_the_readings_are_the_same(tmp_path, how):
    stream = read(tmp_path, SAVED[how]).streams[0]
    assert (stream.kind, stream.fault) == ("acc", "")
    assert np.column_stack([stream.times_s, stream.values]) == pytest.approx(TABLE, abs=2e-4)


def test_cells_spelt_another_way_far_down_a_file_are_still_read(tmp_path):
    def row(t, x, y, z):
        plain = f"{at(t):%Y-%m-%d %H:%M:%S.%f}"
        if t < 500:
            return f"{plain[:-4]},{x},{y},{z}"
        return f"{plain.replace('-07-01', '-07-01' + ' ' * (int(t) % 4))}, {x}, {y}, {z}"

    table = wrists.rows([("walk", 520)], 50)
    stream = read(tmp_path, text("Date,x,y,z", row, table)).streams[0]
    np.testing.assert_allclose(np.column_stack([stream.times_s, stream.values]), table, atol=2e-4)


def test_a_last_row_that_stops_within_its_time_is_left_out(tmp_path):
    whole = text("Date,x,y,z", lambda t, x, y, z: f"{at(t):%Y-%m-%dT%H:%M:%S.%f}Z,{x},{y},{z}")
    for content in (whole, whole + "\n2026-07-01T00:00:0"):
        assert len(read(tmp_path, content).streams[0].times_s) == len(TABLE)


def test_a_start_is_given_only_if_it_is_certain(tmp_path):
    assert read(tmp_path, SAVED["day first"]).start == START
    assert read(tmp_path, SAVED["whole seconds"]).start == START.replace(tzinfo=UTC)
    assert read(tmp_path, SAVED["no padding"]).start == START.replace(hour=9, minute=0, second=0)
    either = text("Date,x,y,z", lambda t, x, y, z: f"03/04/2026 10:00:{t:06.3f},{x},{y},{z}")
    assert read(tmp_path, either).start is None
    assert (
        read(tmp_path, "date format d/M/yyyy\n" + either).start.isoformat() == "2026-04-03T10:00:00"
    )


@pytest.mark.parametrize("filler", [0, -999])
def test_rows_with_no_reading_are_a_gap(tmp_path, filler):
    table = TABLE.copy()
    table[100:350, 1:] = filler
    assert np.ravel(read(tmp_path, wrists.csv(table)).streams[0].recorded) == pytest.approx(
        [0, 2, 7, 8]
    )


def test_the_files_of_a_zip_are_one_recording_and_it_says_which_accelerometer(tmp_path):
    table = TABLE + np.array([1.78e9, 0, 0, 0])
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as zipped:
        zipped.writestr("AccelerometerUncalibrated.csv", wrists.csv(table, "time,x,y,z"))
        zipped.writestr("Accelerometer_1.csv", wrists.csv(table[:200], "time,x,y,z"))
        zipped.writestr("Accelerometer_2.csv", wrists.csv(table[200:], "time,x,y,z"))
        zipped.writestr(
            "Gyroscope.csv", wrists.csv(table[100::2], "time,x (deg/s),y (deg/s),z (deg/s)")
        )
        zipped.writestr("Notes.txt", "Nothing")
    recorded = reading.read_file(tmp_path / "a.zip")
    acc, gyro = recorded.streams
    assert (len(acc.values), round(gyro.rate_hz), round(gyro.times_s[0], 3)) == (400, 25, 2)
    assert recorded.notes == [
        "Of 2 accelerometers, it uses x, y, z in Accelerometer_1.csv, and 1 more."
    ]


def test_parquet_with_a_type_for_its_times(tmp_path):
    columns = dict(zip(("wrist_ax", "wrist_ay", "wrist_az"), TABLE.T[1:], strict=True))
    pl.DataFrame({"timestamp": list(map(at, TABLE[:, 0])), **columns}).write_parquet(tmp_path / "a")
    recorded = reading.read_file(tmp_path / "a")
    assert (recorded.start, recorded.streams[0].position) == (START, "wrist")
    assert recorded.streams[0].rate_hz == pytest.approx(50)


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (b"", "a.csv", "no table"),
        (bytes(range(256)) * 9, "a.cwa", "OmGui"),
        (b"PK\3\4", "a.xlsx", "Save it as CSV"),
        (b"PAR1 cut off", "a.parquet", "damaged"),
        ("t,a,b,c\n0,1,2,3\n1,1,2,3\n2,1,2,3", "a.csv", "x, y and z"),
        ("x,y,z\n0,0,1\n0,0,1\n0,0,1", "a.csv", "states no rate"),
        ("time,x,y,z\n1,0,0,1.0\n2,0,0,1.1\n3,0,0,0.9", "a.csv", "states no rate"),
        ("time_s,x,y,z\n0,310,22,0\n5,0,0,0\n10,45,2,90", "a.csv", "activity counts"),
        ("time_s,x,y,z\n0,0,0,1\n0.1,0,0,1\n0.2,0,0,1.1\n99999,0,0,1", "a.csv", "longer than"),
        (wrists.csv(np.vstack([TABLE, TABLE * (1, 1, 0, 1)])), "a.csv", "several recordings"),
        (CLEAN.replace(",-0.", ",(0."), "a.csv", "not plain numbers"),
    ],
    ids=range(11),
)
def test_what_cannot_be_read_names_the_cause(tmp_path, content, name, cause):
    with pytest.raises(BadInputError, match=cause):
        read(tmp_path, content, name)


RATES_HZ = {
    "Accelerometer.csv": 51.8, "TotalAcceleration.csv": 51.6, "Walking_9": 50.1, "Raw Data": 100,
    "Acceleration.csv": 5, "Gyroscope.csv": 5, "E-squat*Acc": 12.5, "E-squat*Gyro": 25,
    "RTibia": 60, "actigraph_timestamped": 40, "actigraph_no": 40, "ACC.csv": 32,
}  # fmt: skip


def test_the_real_exports(real_data):
    exports = real_data / "motion" / "exports"
    for name, rate_hz in RATES_HZ.items():
        (path,) = exports.glob(f"*/{name}*")
        assert reading.read_file(path).streams[0].rate_hz == pytest.approx(rate_hz, rel=0.03)
    for path in [*exports.glob("*/*.cwa"), *exports.glob("*/ActiGraph61.csv")]:
        with pytest.raises(BadInputError, match=r"OmGui|activity counts"):
            reading.read_file(path)
