"""Activities and falls by the starter, and training, on generated wrists."""

import json

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from scipy.spatial.transform import Rotation

from ml import cards
from ml.media.sensors.streams import Stream
from ml.motion import features, network, recognising, signals
from siteportal import cli
from tests import wrists


def run(*arguments, status=0):
    result = CliRunner().invoke(cli.main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


@pytest.fixture
def analysed(tmp_path):
    def analysed(table, *options, status=0, header="time_s,wrist_x,wrist_y,wrist_z"):
        (tmp_path / "a.csv").write_bytes(wrists.csv(table, header))
        said = run("analyze", "motion", tmp_path / "a.csv", "--json", *options, status=status)
        return json.loads(said.stdout)

    return analysed


def edges(result):
    return [
        (each["label"], round(each["start_s"]), round(each["end_s"])) for each in result["spans"]
    ]


def test_it_finds_the_same_work_on_either_wrist_and_any_way_round(analysed):
    table = wrists.rows()
    plain = analysed(table)
    (first, _, change), *_, (last, _, end) = edges(plain)
    assert (first, last, end) == ("walk", "overhead", 120) and abs(change - 60) <= 5
    table[:, 1:] = table[:, 1:] @ Rotation.random(rng=1).as_matrix() * (-1, 1, 1)
    assert edges(analysed(table)) == edges(plain)
    assert (plain["sample_rate_hz"], plain["falls"], plain["falls_watched"]) == (50, [], True)


def test_gaps_a_bench_and_strange_movement_are_not_work(analysed):
    table = wrists.rows([("walk", 90), ("bench", 400), ("walk", 60)])
    table[-1500:, 1:] += np.sin(table[-1500:, :1] * (31, 37, 43))
    found = edges(analysed(np.delete(table, np.s_[1500:3000], 0)))
    assert found[0] == ("walk", 0, 30) and found[1][1] == 60 and found[-1][0] == "other"
    assert [end - start for label, start, end in found if label == "not_worn"] == [
        pytest.approx(395, abs=10)
    ]


def test_work_is_found_between_frequent_dropouts_but_not_in_them(analysed):
    table = wrists.rows([("walk", 14)])
    assert edges(analysed(table[table[:, 0] % 5 < 4])) == [
        ("walk", at, at + 4) for at in (0, 5, 10)
    ]


def test_sparing_windows_saves_work_and_changes_no_span(analysed, monkeypatch):
    table, counts = wrists.rows([("walk", 90), ("overhead", 12), ("walk", 60)]), []
    of = features.of
    monkeypatch.setattr(features, "of", lambda x, *rest: counts.append(len(x)) or of(x, *rest))
    sparing, heard = edges(analysed(table)), sum(counts)
    monkeypatch.setattr(recognising, "_SURE_OF_BOTH", 2)
    assert sparing == edges(analysed(table)) and "overhead" in [label for label, *_ in sparing]
    assert heard < 0.75 * (sum(counts) - heard)


@pytest.mark.parametrize("kind", ["workernext", "cnn", "lstm"])
def test_pooling_first_gives_the_same_answers(kind):
    plain = network.Network(kind, signals.Spec([["wrist", "acc"]], 25, 5, 2), 3).eval()
    windows = torch.randn(2, 125, 8, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(network.pooled_first(plain)(windows), plain(windows))


def test_resampling_in_parts_leaves_no_seam(monkeypatch):
    table = np.delete(wrists.rows([("walk", 20)], 100), np.s_[700:900], 0)
    stream = Stream("acc", "wrist", table[:, 0], table[:, 1:].astype(np.float32))
    whole = signals.resampled([stream], 20).values
    monkeypatch.setattr(signals, "_IN_CACHE", 7)
    np.testing.assert_allclose(signals.resampled([stream], 20).values, whole, atol=1e-6)


def test_a_fall_is_seen_only_by_a_device_that_can(analysed):
    assert analysed(wrists.rows(wrists.FALL))["falls"] == [pytest.approx(20, abs=0.5)]
    assert analysed(np.delete(wrists.rows(wrists.FALL), np.s_[1025:1150], 0))["falls"]
    narrow = wrists.rows(wrists.FALL * 3)
    narrow[:, 1:] = narrow[:, 1:].clip(-2, 2)
    for table, why in ((narrow, "up to 2 g"), (wrists.rows(wrists.FALL, 12.5), "12.5 Hz")):
        result = analysed(table)
        assert (result["falls"], result["falls_watched"]) == ([], False) and why in result["notes"][
            0
        ]


@pytest.mark.parametrize(
    ("header", "change", "cause"),
    [
        ("time_s,x,y,z", (1, 0), "body position"),
        ("time_s,chest_x,chest_y,chest_z", (1, 0), "Wrong body position"),
        ("time_s,wrist_x,wrist_y,wrist_z", (5, -5.5), "gravity removed"),
        ("time_s,wrist_x,wrist_y,wrist_z", (256, 0), "unit is not given"),
        ("time_s,wrist_x_g,wrist_y_g,wrist_z_g", (9.8, 0), "given as g"),
        ("time_s,gyro_x,gyro_y,gyro_z", (1, 0), "no accelerometer"),
    ],
)
def test_a_file_that_does_not_suit_names_the_cause_and_its_rate(analysed, header, change, cause):
    table = wrists.rows([("walk", 20)])
    table[:, 1:] = table[:, 1:] * change[0] + (change[1], 0, 0)
    result = analysed(table, header=header, status=1)
    assert cause in result["error"] and result["sample_rate_hz"] == 50 and "spans" not in result


def test_options_supply_what_a_file_does_not_say(analysed):
    table = wrists.rows([("walk", 20)]) * (1, 256, 256, 256)
    said = analysed(table, "--position", "wrist", "--unit", "1/256", header="t,x,y,z")
    assert edges(said) == [("walk", 0, 20)]


def test_it_trains_on_the_papers_layout_and_never_scores_those_it_learnt_from(tmp_path):
    parts = [f"_{s}{axis}_{unit}" for s, unit in (("G", "dps"), ("A", "g")) for axis in "xyz"]
    header = ",".join(["datetime", *(at + part for at in ("trousers", "hand") for part in parts)])
    for user in range(1, 5):
        (folder := tmp_path / ("test" if user == 4 else "train") / "IMU").mkdir(
            parents=True, exist_ok=True
        )
        for number, move in ((9, "overhead"), (13, "walk")):
            table = wrists.rows([(move, 20)], 100, seed=user)
            lines = [
                f"0 days 00:00:{t:09.6f}" + f",{x},{y},{z}" * 4 for t, x, y, z in table.round(3)
            ]
            path = folder / f"activity_{number}_user_{user}_combined.csv"
            path.write_text("\n".join([header, *lines]))
    out = tmp_path / "model"
    run("train", "motion", tmp_path / "train", "--out", out, "--steps", 40, "--window", 2)
    card = cards.load(out, "motion").card
    assert card.labels == ["hands_up_high", "walk_straight"] and "wrist" in card.network["falls"]
    assert card.input["sensors"] == [
        [at, kind] for at in ("arm", "waist") for kind in ("acc", "gyro")
    ]
    scored = run(
        "evaluate", "motion", tmp_path / "train", tmp_path / "test", "--model", out, "--json"
    )
    figures = json.loads(scored.stdout)
    assert (figures["people"], figures["left_out"]) == (1, 6) and figures["accuracy"] > 0.9


def test_the_lineworkers_devices_do_not_count_as_watched(real_data):
    path = real_data / "motion" / "lineworkers" / "P08.parquet"
    result = json.loads(run("analyze", "motion", path, "--json").stdout)
    assert not result["falls_watched"] and {"overhead", "ladder"} < {
        s["label"] for s in result["spans"]
    }
