"""Finding and placing tools with the starter, and training a model."""

import json
import math
import shutil

import cv2
import numpy as np
import pytest

from ml import cards
from ml.media import pictures, scans
from ml.tools import looks, pins, scenes
from ml.tools.finding import Tool
from tests.portal.test_commands import run


def found(*paths, options=()):
    lines = run("analyze", "tools", *paths, "--json", *options).stdout.splitlines()
    return [json.loads(line)["detections"] for line in lines]


@pytest.fixture(scope="module")
def in_room(room):
    return found(room.folder)[0]


def test_each_tool_in_a_simulated_room_gets_one_pin_where_it_lies(room, in_room):
    assert len(in_room) == len(room.lying)
    for label, position in room.lying:
        pin = min(in_room, key=lambda each: np.linalg.norm(each["position_m"] - position))
        assert pin["label"] == label and pin["sightings"] > 2
        assert np.linalg.norm(pin["position_m"] - position) < 0.025


def test_a_tool_with_no_depth_is_listed_without_a_position(room, tmp_path):
    folder = shutil.copytree(room.folder, tmp_path / "scan")
    for path in folder.glob("depth_*"):
        cv2.imwrite(str(path), np.zeros((192, 256), np.uint16))
    (listed,) = found(folder)
    assert sorted(pin["label"] for pin in listed) == sorted(label for label, _ in room.lying)
    assert all(pin["position_m"] is None for pin in listed)


@pytest.mark.slow
def test_a_real_drill_is_placed_and_scenes_with_no_tool_get_no_pin(real_data):
    frame = real_data / "tools/rgbd/ycbv_000001"
    empty = (frame.with_name("ycbv_000002"), real_data / "tools/scans/3dscannerapp_chair")
    (pin,), *others = found(frame, *empty)
    (truth,) = json.loads((frame / "meta.json").read_text())["tools"]
    assert math.dist(pin["position_m"], truth["visible_surface_centroid_m"]) < 0.015
    assert others == [[], []] and "lmo-desk" not in cards.starter("tools").card.groups


def test_two_things_in_one_frame_stay_two_however_near():
    tool = Tool("hammer", 0.9, np.zeros(4), np.zeros((1, 1)), np.zeros((1, 1)))
    blind = type("Blind", (), {"sees": lambda *_: True})()

    def count(frames):
        at = [np.array([0.05 * (number % 2), 0, 1]) for number in range(len(frames))]
        seen = [pins.Sighting(f, tool, its, 0.3, 1) for f, its in zip(frames, at, strict=True)]
        return len(pins.merged(seen, dict.fromkeys(frames, blind)))

    assert (count([0, 0, 1, 1, 2, 2]), count(range(6))) == (2, 1)


@pytest.mark.slow
def test_train_adds_a_tool_and_evaluate_leaves_its_groups_out(tmp_path):
    """Rendered drills stand in for a tool that the starter does not know."""
    made = list(scenes.rendered(40))
    source = scenes.Scenes([], [], made, ["drill"])
    data, rng, rows = tmp_path / "data", np.random.default_rng(0), ["image,group"]
    for name in ("images", "labels"):
        (data / name).mkdir(parents=True)
    for number in range(12):
        picture = source.pasted(rng, (192, 192))
        things = picture.boxes[picture.boxes.scores > 0].of(["drill"]).xyxy / 192
        lines = [f"0 {(a + c) / 2} {(b + d) / 2} {c - a} {d - b}" for a, b, c, d in things]
        (data / f"images/{number}.jpg").write_bytes(pictures.jpeg(picture.pixels))
        (data / f"labels/{number}.txt").write_text("\n".join(lines))
        rows.append(f"{number}.jpg,day{number}")
    (data / "classes.txt").write_text("trowel")
    (data / "index.csv").write_text("\n".join(rows))
    run("train", "tools", data, "--out", tmp_path / "model", "--steps", 1)
    card, starter = cards.load(tmp_path / "model", "tools").card, cards.starter("tools").card
    assert card.labels == [*starter.labels, "trowel"] and "trowel" in starter.needs_teaching
    assert {"day2", *starter.groups} <= set(card.groups)
    assert (
        "every group"
        in run("evaluate", "tools", data, "--model", tmp_path / "model", expect=1).stderr
    )

    (data / "classes.txt").write_text("drill")
    figures = json.loads(run("evaluate", "tools", data, "--json").stdout)
    assert figures["photos"] == 12 and figures["classes"]["drill"]["ap50"] > 0.5


@pytest.mark.parametrize("method", ["box", "idol"])
def test_the_baselines_place_the_same_tools_less_well(room, in_room, method):
    def error(listed):
        places = np.array([pin["position_m"] for pin in listed])
        return sum(np.linalg.norm(places - at, axis=1).min() for _, at in room.lying)

    assert error(in_room) < error(*found(room.folder, options=("--method", method))) < 0.4


def test_only_ground_that_has_had_enough_looks_is_passed_over(room):
    first, *_, other, _, _ = (shot.read() for shot in scans.of_folder(room.folder).shots)
    so_far = looks.Looks()
    assert [so_far.add(first) for _ in range(6)] == [True] * 4 + [False] * 2
    assert so_far.add(other)
