"""The readers of scans, archives and clouds."""

import io
import json
import shutil
import tarfile

import cv2
import laspy
import numpy as np
import pye57
import pytest

from ml.errors import BadInputError
from ml.media import archives, clouds, depth, scans
from ml.tools import analyse, maps
from tests import rooms

SURVEY = (5_412_345, 6_123_456, 80)
META = {"fx": 60, "fy": 60, "cx": 31.5, "cy": 23.5, "depth_units_per_metre": 1000}


def views(path):
    with analyse.opened(path, path.name) as scan:
        return [shot.read() for shot in scan.shots], scan.notes


@pytest.fixture
def frame(tmp_path):
    cv2.imwrite(str(tmp_path / "color.png"), np.zeros((48, 64, 3), np.uint8))
    cv2.imwrite(str(tmp_path / "depth.png"), np.full((48, 64), 2000, np.uint16))
    (tmp_path / "meta.json").write_text(json.dumps(META))
    return tmp_path


@pytest.mark.parametrize(
    ("lost", "said"),
    [
        ("depth_*", "which gives the depth"),
        ("*.json", "intrinsics and pose"),
        ("*.jpg", "pictures"),
    ],
)
def test_what_a_scan_lacks_is_named(room, tmp_path, lost, said):
    folder = shutil.copytree(room.folder, tmp_path / "scan", ignore=shutil.ignore_patterns(lost))
    with pytest.raises(BadInputError, match=said):
        views(folder)


def test_a_frame_with_no_pose_is_left_out_and_named(room, tmp_path):
    path = shutil.copytree(room.folder, tmp_path / "scan") / "frame_00001.json"
    path.write_text(path.read_text().replace("cameraPoseARFrame", "other"))
    (tmp_path / "scan.zip").write_bytes(rooms.zipped(path.parent))
    found, (note,) = views(tmp_path / "scan.zip")
    assert len(found) == len(views(room.folder)[0]) - 1
    assert "frame_00001.json lacks the pose" in note


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"fx": None}, "lacks the intrinsic “fx”"),
        ({"cx": 320, "cy": 240}, "do not fit"),
        ({"depth_units_per_metre": 1}, "use metres"),
    ],
)
def test_a_frames_faulty_intrinsics_are_named(frame, change, said):
    (frame / "meta.json").write_text(json.dumps(META | change))
    with pytest.raises(BadInputError, match=said):
        views(frame)


@pytest.mark.parametrize("quarters", range(4))
def test_a_frame_is_turned_upright_and_its_points_stay_put(quarters):
    ahead = np.random.default_rng(0).uniform(1, 2, (6, 8))
    stored, pose = depth.DepthImage(ahead, np.array([0.8, 1.1]), np.array([0.45, 0.52])), np.eye(4)
    pose[:3, :3] = cv2.Rodrigues(np.array([0, 0, quarters * np.pi / 2]))[0]
    view = depth.upright("", np.zeros((6, 8, 3), np.uint8), 1, stored, pose)
    assert view.pose[1, 1] == pytest.approx(-1), "down in the picture is down in the scan"
    before, after = stored.every()[1] @ pose[:3, :3].T, view.in_scan(view.depth.every()[1])
    assert np.allclose(before[before[:, 2].argsort()], after[after[:, 2].argsort()])


@pytest.mark.parametrize(
    ("head", "line"),
    [
        ("x,y,z,U,V", "{x},{y},{z},{u},{v}"),
        ("Scan 4\n\nV;U;Z;Y;X", "{v};{u};{z};{y};{x}"),
        ("U V x y z", "{u} {v} {x} {y} {z}"),
        ("", "{x} {y} {z} {u} {v}"),
    ],
)
def test_the_papers_table_reads_however_it_was_saved(frame, head, line):
    (view,), _ = views(frame)
    places, points = view.depth.every()
    rows = np.hstack([points, places * view.size - 0.5])
    text = "\n".join([head, *(line.format(**dict(zip("xyzuv", r, strict=True))) for r in rows)])
    (frame / "table").mkdir()
    (frame / "table/points.csv").write_text(text.replace(".", ",") if ";" in head else text)
    shutil.copy(frame / "color.png", frame / "table")
    (frame / "table/notes.txt").write_text("Level 2, room 14")
    (tabled,), _ = views(frame / "table")
    assert np.allclose(tabled.depth.at(places), points, atol=1e-6)


@pytest.mark.parametrize("name", ["../out.txt", "/tmp/out.txt", "a\\..\\..\\out.txt", "C:/out.txt"])
def test_an_archive_that_escapes_its_folder_is_refused(tmp_path, name):
    (tmp_path / "a.zip").write_bytes(rooms.zipped({"first.txt": b"", name: b""}))
    (tmp_path / "work").mkdir()
    with pytest.raises(BadInputError, match="outside its folder"):
        archives.unpacked(tmp_path / "a.zip", tmp_path / "work").__enter__()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.zip", "work"]


def test_an_archive_past_a_limit_or_cut_off_is_refused(tmp_path, monkeypatch):
    whole, path = rooms.zipped({"a": bytes(2000)}), tmp_path / "a.zip"
    monkeypatch.setattr(archives, "MAX_BYTES", 1999)
    for content, said in ((whole, "may hold"), (whole[:1000], "cut off")):
        path.write_bytes(content)
        with pytest.raises(BadInputError, match=said):
            views(path)


def test_a_link_in_a_tar_is_not_made(tmp_path):
    link = tarfile.TarInfo("link")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
    with tarfile.open(tmp_path / "a.tar", "w") as tar:
        tar.addfile(link)
        tar.addfile(tarfile.TarInfo("link/b"), io.BytesIO())
    with archives.unpacked(tmp_path / "a.tar") as folder:
        assert (folder / "link/b").is_file() and not (tmp_path / "b").exists()


def write_cloud(path, points):
    if path.suffix == ".ply":
        path.write_bytes(rooms.ply(points))
    elif path.suffix == ".pcd":
        head = f"VERSION 0.7\nFIELDS x y z\nSIZE 8 8 8\nTYPE F F F\nWIDTH {len(points)}\nHEIGHT 1"
        np.savetxt(
            path, points, "%.3f", header=f"{head}\nPOINTS {len(points)}\nDATA ascii", comments=""
        )
    elif path.suffix == ".e57":
        with pye57.E57(str(path), "w") as file:
            near = {f"cartesian{a}": its for a, its in zip("XYZ", (points - SURVEY).T, strict=True)}
            file.write_scan_raw(near, translation=np.array(SURVEY, float))
    else:
        las = laspy.create(point_format=0)
        las.header.offsets, las.header.scales = SURVEY, (0.001,) * 3
        las.x, las.y, las.z = points.T
        las.write(path)


@pytest.mark.parametrize("suffix", ["ply", "pcd", "las", "laz", "e57"])
def test_a_survey_cloud_keeps_its_millimetres_and_a_cut_one_is_refused(tmp_path, suffix):
    points, path = rooms.corner(origin=SURVEY), tmp_path / f"a.{suffix}"
    write_cloud(path, points)
    path = path.rename(tmp_path / "original")
    cloud = clouds.read(scans.of_file(path, "a").cloud)
    assert abs(cloud.points - points).max() < 1e-4
    stood = maps.of_cloud(cloud, maps.AXES[maps.up_of(cloud)])
    assert stood.has_floor and abs(stood.points[:, 2] - (points[:, 2] - 80)).max() < 0.002
    back = (stood.points - stood.to_plan[:3, 3]) @ stood.to_plan[:3, :3]
    assert abs(back - points).max() < 1e-4
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(BadInputError, match="damaged or cut off"):
        clouds.read(path)


def test_each_real_cloud_opens(real_data):
    paths = filter(clouds.format_of, (real_data / "tools/clouds").iterdir())
    counts = {path.name: clouds.read(path).count for path in paths}
    assert counts == {
        **{"room_scan1.pcd": 112_586, "chair_fused.ply": 56_296, "bunnyInt32.e57": 30_571},
        **dict.fromkeys(("simple.las", "simple.laz"), 1065),
    }
