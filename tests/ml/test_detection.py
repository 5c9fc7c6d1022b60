import json

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from PIL import Image

from ml import cards
from ml.detection import boxes, datasets, fit, samples
from ml.detection.boxes import Boxes
from ml.detection.datasets import Picture
from ml.detection.scoring import average_precision
from ml.errors import BadInputError
from ml.excavation.classes import FAMILIES, LABELS
from ml.excavation.pictures import Pictures
from siteportal.cli import main


def data_set(folder, count, seed, with_breakers=False):
    """Rendered photos, two to a group."""
    rng, source, index = np.random.default_rng(seed), Pictures([], []), ["image,group"]
    for name in ("images", "labels"):
        (folder / name).mkdir(parents=True)
    (folder / "classes.txt").write_text("\n".join(LABELS))
    for number in range(count):
        picture = source(rng, (352, 256))
        Image.fromarray(picture.pixels).save(folder / "images" / f"{number}.png")
        things = picture.boxes.moved((1 / 352, 1 / 256))
        labels = [x.replace("bucket", "breaker") if with_breakers else x for x in things.labels]
        rows = zip(
            map(LABELS.index, labels),
            *boxes.centres(things.xyxy).T,
            *boxes.sizes(things.xyxy).T,
            strict=True,
        )
        (folder / "labels" / f"{number}.txt").write_text(
            "\n".join(" ".join(map(str, row)) for row in rows)
        )
        index.append(f"{number}.png,{folder.name}-{number // 2}")
    (folder / "index.csv").write_text("\n".join(index))
    return folder


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.slow
def test_the_commands_find_score_and_learn_a_new_class(tmp_path):
    old, new = (
        data_set(tmp_path / "old", 8, 1),
        data_set(tmp_path / "new", 24, 2, with_breakers=True),
    )
    lines = run("analyze", "excavation", old / "images/0.png", old / "index.csv", "--json")
    found, failed = map(json.loads, lines.stdout.splitlines())
    assert "cabin" in {each["label"] for each in found["detections"]}
    assert lines.exit_code == 1 and "not a video or a picture" in failed["error"]
    assert json.loads(run("evaluate", "excavation", old, "--json").stdout)["parts_map50"] > 0.7

    assert run("train", "excavation", new, "--out", tmp_path / "model", "--steps", 2).exit_code == 0
    card = cards.load(tmp_path / "model", "excavation").card
    assert card.needs_teaching == ["earth_rod"] and "new-0" in card.groups
    scored = run("evaluate", "excavation", old, new, "--model", tmp_path / "model", "--json")
    assert "Left out 24 photos" in scored.stderr
    assert json.loads(scored.stdout)["classes"]["cabin"]["ap50"] > 0.5, "it keeps what it knew"


def test_the_command_takes_a_zone_and_refuses_a_bad_one(rendered):
    def kinds(zone):
        result = json.loads(
            run("analyze", "excavation", rendered("crouch"), "--zone", zone, "--json").stdout
        )
        return round(result["duration_s"]), [alert["kind"] for alert in result["alerts"]]

    assert kinds("0.5,0.5 1,0.5 1,1 0.5,1") == (11, ["crouching"])
    assert kinds("0,0 0.4,0 0.4,1 0,1") == (11, [])
    assert (
        "crosses itself"
        in run("analyze", "excavation", "a.mp4", "--zone", "0,0 1,1 1,0 0,1").stderr
    )
    assert "only for excavation" in run("analyze", "sound", "a.wav", "--zone", "0,0 1,1 1,0").stderr


def test_faults_in_labels_are_listed_by_line(tmp_path):
    folder = data_set(tmp_path / "set", 2, 0)
    (folder / "labels/1.txt").write_text(
        "0 0,5 0,5 0,2 0,2\r\n\r\n77 .5 .5 .1 .1\n0 320 180 40 40\n0 1"
    )
    with pytest.raises(BadInputError) as refusal:
        datasets.load([folder], ())
    faults = [line.split("1.txt, ")[1][:30] for line in str(refusal.value).splitlines()]
    assert faults == [
        "line 3: classes.txt has no cla",
        "line 4: the box must lie in th",
        "line 5: expected five numbers:",
    ]


def test_a_class_that_nobody_looked_for_is_not_punished_for_being_found():
    def source(rng, size):
        machine = Boxes.certain([0, 0, 64, 64], ["excavator"])
        return Picture(np.zeros((*size[::-1], 3), np.uint8), machine, frozenset(["excavator"]))

    known = samples.mosaic(np.random.default_rng(0), source, LABELS, FAMILIES).known
    loss = fit._MaskedBce()

    def punished(row, column):
        loss.known = torch.from_numpy(known[:, row, column])
        sure = loss(torch.full((len(LABELS),), 3.0), torch.zeros(len(LABELS)))
        return {label for label, cost in zip(LABELS, sure, strict=True) if cost > 0}

    assert punished(12, 12) == {"excavator"}
    assert punished(4, 4) == {"excavator", *FAMILIES[1]}, "a machine is no worker"


def test_average_precision_counts_a_thing_once_and_only_where_it_was_looked_for():
    truth = Boxes.certain([[0, 0, 10, 10], [20, 0, 30, 10]], ["a", "a"])
    twice = Boxes(truth.xyxy[[0, 0, 1]], np.array(["a"] * 3), np.array([0.9, 0.8, 0.7]))
    checked, unchecked = Picture(None, truth, frozenset("a")), Picture(None, Boxes(), frozenset())
    assert average_precision([checked, unchecked], [truth, twice], "a") == pytest.approx(
        1, abs=0.01
    )
    assert average_precision([checked], [twice], "a") == pytest.approx(5 / 6, abs=0.01)
    assert average_precision([unchecked], [twice], "a") is None
