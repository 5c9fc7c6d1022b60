"""From skeletons to a verdict, with a model that is trained here on stick figures."""

import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from ml import cards
from ml.errors import BadInputError
from ml.pose import blazepose, footage, reading
from ml.pose.skeletons import JOINTS, SEEN
from ml.simulate import procedures
from ml.simulate.procedures import ORDER
from ml.steps import recognising
from siteportal import cli


def run(*arguments, status=0):
    result = CliRunner().invoke(cli.main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


@pytest.fixture
def model(figures_model):
    return figures_model


@pytest.fixture
def analysed(model, tmp_path):
    def analysed(given, *options):
        path = (
            given if hasattr(given, "name") else procedures.write_table(tmp_path / "a.csv", given)
        )
        return json.loads(
            run("analyze", "steps", path, "--model", model, "--json", *options).stdout
        )

    return analysed


def acted(order=ORDER, rate_hz=10, seed=99):
    return procedures.acted(np.random.default_rng(seed), order, rate_hz)[0]


def kinds(result):
    return result["verdict"], *sorted({finding["kind"] for finding in result["findings"]})


def test_unseen_people_pass_and_runs_cut_from_theirs_fail(model, tmp_path):
    folders = procedures.write_data_set(tmp_path, 3, seed=1), model.parent / "data"
    figures = json.loads(run("evaluate", "steps", *folders, "--model", model, "--json").stdout)
    assert figures["left_out"] == 8 and figures["frames_right"] > 0.9
    counts = {kind: (its["pass"], its["fail"]) for kind, its in figures["runs"].items()}
    assert counts == {"correct": (3, 0), "missing": (0, 9), "swapped": (0, 6)}


def test_the_order_that_is_asked_for_decides(analysed):
    assert kinds(analysed(acted(), "--order", "Fix, brush, level")) == ("fail", "out_of_order")
    assert kinds(analysed(acted(), "--order", "brush,fix,level,paint")) == (
        "inconclusive",
        "not_taught",
    )


def test_frame_rate_picture_size_and_place_change_nothing(analysed):
    poses = acted(rate_hz=30)
    elsewhere = replace(poses, joints=poses.joints * (0.3, 0.3, 1) + (2000, 50, 0))
    slower = replace(poses, times_s=poses.times_s[::4], joints=poses.joints[::4])
    found = [analysed(each)["spans"] for each in (poses, elsewhere, slower)]
    assert [[span["label"] for span in each] for each in found] == [list(ORDER)] * 3
    assert np.ptp([[span["start_s"] for span in each] for each in found], 0).max() <= 0.3


def test_strange_movement_is_unknown_and_not_the_nearest_step(analysed):
    result = analysed(acted(("brush", "cartwheel", "level")))
    assert kinds(result) == ("inconclusive", "unknown")
    assert [span["label"] for span in result["spans"]] == ["brush", "unknown", "level"]


@pytest.mark.parametrize(("lost_s", "expected"), [(0.8, ("pass",)), (9, ("inconclusive", "gap"))])
def test_a_short_gap_is_bridged_and_a_long_one_is_not_a_missing_step(analysed, lost_s, expected):
    poses, spans = procedures.acted(np.random.default_rng(99), ORDER)
    kept = np.abs(poses.times_s - (spans[3].start_s + spans[3].end_s) / 2) > lost_s / 2
    assert (
        kinds(analysed(replace(poses, times_s=poses.times_s[kept], joints=poses.joints[kept])))
        == expected
    )


@pytest.mark.parametrize(
    ("count", "others", "expected"),
    [(18, 1, ("pass",)), (25, 2, ("pass",)), (25, 4, ("inconclusive", "crowd"))],
)
def test_an_openpose_folder_is_read_and_the_worker_is_followed(
    analysed, tmp_path, count, others, expected
):
    worker, rng = acted(rate_hz=15), np.random.default_rng(0)
    slots = list(range(18)) if count == 18 else [*range(8), *range(9, 19)]
    for number, joints in enumerate(worker.joints):
        people = np.zeros((1 + others, count, 3))
        people[:, slots] = [
            joints,
            *(worker.joints[0] + (700 * n + 700, 0, 0) for n in range(others)),
        ]
        listed = [{"pose_keypoints_2d": each.ravel().tolist()} for each in rng.permutation(people)]
        (tmp_path / f"a_{number:012}_keypoints.json").write_text(json.dumps({"people": listed}))
    result = analysed(tmp_path, "--fps", 15)
    assert (kinds(result), result["people"]) == (expected, 1 + others)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2", "no header with the column time_s"),
        ("time_s,x,y\n0,1,2", "no joints"),
        ("time_s,nose_x,nose_y\n0,1,2", "no right_shoulder"),
        ("time_s,nose_x,nose_y\n0,1,2\n0.1,one,2", "line 3: nose_x"),
        ('time_s,nose_x,nose_y\n0.5,"1,234",2', "nose_x is '1,234'"),
        ("time_s,nose_x,nose_y\ninf,1,2", "line 2: time_s"),
        ("time_s,nose_x,nose_y\n0,1,2\n99999999,1,2", "in seconds"),
    ],
)
def test_a_table_that_cannot_be_used_names_the_cause(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(BadInputError, match=cause):
        reading.read(tmp_path / "a.csv")


def test_a_joint_is_unseen_however_a_table_says_so(tmp_path):
    names = [f"{joint}_{axis}" for joint in JOINTS for axis in ("x", "y", "conf")]
    cells = ["-1;-1;1", "0;0;", "5;6;0,05", "1e39;6;1", ";;"]
    rows = [f"0,{n};{nose}" + ";10,5;20;" * 17 for n, nose in enumerate([*cells, "5;6;0,5"])]
    (tmp_path / "a.csv").write_text("\n".join([";".join(["time_s", *names]), *rows]))
    joints = reading.read(tmp_path / "a.csv").joints
    assert (joints[:, 0, 2] >= SEEN).tolist() == [False] * 5 + [True]
    assert joints[0, 4].tolist() == [10.5, 20, 1]


def test_there_is_no_starter(tmp_path):
    assert "no starter" in run("analyze", "steps", tmp_path, status=2).output
    assert not cards.has_starter("steps")


def test_without_the_pose_model_only_video_is_off(analysed, model, rendered, tmp_path, monkeypatch):
    monkeypatch.setenv("SITEPORTAL_MODELS_DIR", str(tmp_path))
    blazepose.load.cache_clear()
    refused = run("analyze", "steps", rendered("idle"), "--model", model, status=1)
    assert "siteportal fetch" in refused.output and kinds(analysed(acted())) == ("pass",)


def test_video_of_other_work_is_inconclusive(analysed, rendered):
    assert analysed(rendered("idle"))["verdict"] == "inconclusive"


@pytest.mark.slow
def test_the_real_clips(analysed, real_data):
    for path in (real_data / "steps" / "videos").iterdir():
        result, people = analysed(path), 4 if "cctv" in path.name else 1
        assert abs(result["people"] - people) <= 1 and result["verdict"] == "inconclusive", (
            path.name
        )
    roller = reading.read(real_data / "steps" / "videos" / "wall_roller_painting.mp4")
    nose, ankle = (roller.joints[-1, JOINTS.index(name)] for name in ("nose", "left_ankle"))
    assert min(nose[2], ankle[2]) > 0.5 and nose[1] < ankle[1]


def test_the_operators_own_pose_model_gives_the_skeletons(tmp_path, monkeypatch):
    from ml.detection.yolo import YOLO

    own = YOLO("yolo11n-pose.yaml")
    for boxes, joints in zip(own.model.model[-1].cv3, own.model.model[-1].cv4, strict=True):
        boxes[-1].bias.data[:] = 5
        joints[-1].bias.data[2::3] = -5
        joints[-1].bias.data[3 * 9 + 2] = 5  # it sees only COCO's tenth joint
    own.save(tmp_path / "own.pt")
    (tmp_path / "broken.pt").write_text("nothing")
    picture = [(0, np.zeros((64, 64, 3), np.uint8))]
    monkeypatch.setenv("SITEPORTAL_POSE_MODEL", str(tmp_path / "own.pt"))
    (frame,) = footage.frames(picture)
    assert {JOINTS[at] for at in np.nonzero(frame.skeletons[..., 2] > SEEN)[1]} == {"left_wrist"}
    monkeypatch.setenv("SITEPORTAL_POSE_MODEL", str(tmp_path / "broken.pt"))
    with pytest.raises(BadInputError, match="cannot be loaded"):
        footage.frames(picture)


@pytest.mark.slow
def test_a_second_procedure_leaves_the_first_as_it_was(figures_model, tmp_path):
    other = procedures.write_data_set(tmp_path / "other", 2, seed=7)
    labels = (other / "labels.csv").read_text()
    for step in ORDER:
        labels = labels.replace(f",{step},", f",other_{step},")
    (other / "labels.csv").write_text(labels)
    both = figures_model.with_name("data"), other, "--from", figures_model
    run("train", "steps", *both, "--out", tmp_path / "both", "--steps", 80)
    old, new = (recognising.of(cards.load(x, "steps")) for x in (figures_model, tmp_path / "both"))
    first = reading.read(next(both[0].glob("figure_*")))
    assert new.see(first).steps == old.see(first).steps != []
    second = new.see(reading.read(next(other.glob("figure_*")))).steps
    assert second and all(span.label.startswith("other_") for span in second)


def test_a_data_set_that_is_too_long_is_refused_before_the_rest_is_read(tmp_path, monkeypatch):
    data = procedures.write_data_set(tmp_path / "data", 3, seed=1)
    max(data.rglob("*.csv"), key=lambda path: (path.name != "labels.csv", path)).write_text("?")
    monkeypatch.setattr("ml.steps.runs.MAX_HOURS", 0.001)
    said = run("train", "steps", data, "--out", tmp_path / "model", status=1).output
    assert "more than 0.001 hours in all" in said and "line" not in said
