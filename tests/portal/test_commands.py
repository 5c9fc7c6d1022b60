import json
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

from ml import cards
from ml.spans import Span
from siteportal.cli import main
from tests import sounds
from tests.running import COMMAND


def run(*arguments, expect=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == expect, result.output
    return result


def dataset(folder, seeds):
    """`own_alarm` is a name that no model knows."""
    folder.mkdir()
    rows = ["file,label,group"]
    for seed in seeds:
        for label, voice in {"own_alarm": "reversing_beeper", "background": "background"}.items():
            samples = sounds.site([Span(voice, 0, 4)], 4, seed)
            (folder / f"{label}{seed}.wav").write_bytes(sounds.wav(samples))
            rows.append(f"{label}{seed}.wav,{label},day{seed}")
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder


def test_analyze_prints_a_line_for_each_path_and_goes_on_past_a_bad_one(tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "a: b.wav").write_bytes(sounds.wav(sounds.site()))
    command = [COMMAND, "analyze", "sound", "empty.wav", "a: b.wav", "--json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    bad, good = map(json.loads, done.stdout.splitlines())
    assert done.returncode == 1 and bad == {"file": "empty.wav", "error": "The file is empty."}
    assert (good["duration_s"], good["model"]) == (45, cards.starter("sound").card.version)
    sounds.assert_like([(s["label"], s["start_s"], s["end_s"]) for s in good["spans"]])
    assert len(list(tmp_path.iterdir())) == 2
    lenient = run("analyze", "sound", tmp_path / "a: b.wav", "--json", "--min-score", "0")
    assert len(json.loads(lenient.stdout)["spans"]) >= 10


@pytest.mark.slow
def test_train_adds_a_class_keeps_the_old_ones_and_evaluate_leaves_its_groups_out(
    tmp_path, monkeypatch
):
    monkeypatch.setattr("ml.sound.trials.MIXTURES", 5)
    taught, other = (
        dataset(tmp_path / "taught", range(12)),
        dataset(tmp_path / "other", range(10, 18)),
    )
    run("train", "sound", taught, "--out", tmp_path / "model", "--steps", 36)
    card = cards.load(tmp_path / "model", "sound").card
    assert {"day0", *cards.starter("sound").card.groups} <= set(card.groups)

    result = run("evaluate", "sound", other, "--model", tmp_path / "model", "--json")
    figures = json.loads(result.stdout)
    assert "Left out 4" in result.stderr and figures["clips"] == 12
    assert figures["classes"]["own_alarm"]["tagging_f1"] > 0.8
    assert (
        "All 24" in run("evaluate", "sound", taught, "--model", tmp_path / "model", expect=1).stderr
    )

    (tmp_path / "site.wav").write_bytes(sounds.wav(sounds.site()))
    assert (
        "jackhammer"
        in run("analyze", "sound", tmp_path / "site.wav", "--model", tmp_path / "model").stdout
    )


@pytest.mark.slow
def test_the_papers_recipe_trains_and_cross_validates(tmp_path, monkeypatch):
    monkeypatch.setattr("ml.sound.paper._MOST_EPOCHS", 2)
    monkeypatch.setattr("ml.sound.trials.MIXTURES", 5)
    data = dataset(tmp_path / "data", range(6))
    run("train", "sound", data, "--out", tmp_path / "model", "--paper", "--folds", 2)
    card = cards.load(tmp_path / "model", "sound").card
    assert (card.thresholds["low"], card.network["rhythm"]) == (0.2, False)
    assert (card.figures["test"]["clips"], card.figures["all_folds"]["clips"]) == (6, 12)


@pytest.mark.slow
def test_from_pretrained_knows_only_its_own_data(real_sounds, tmp_path, monkeypatch):
    monkeypatch.setenv("SITEPORTAL_SOUND_TRUNK", str(real_sounds / "pretrained"))
    data = dataset(tmp_path / "data", range(2))
    run("train", "sound", data, "--out", tmp_path / "model", "--from", "pretrained", "--steps", 2)
    card = cards.load(tmp_path / "model", "sound").card
    assert (card.labels, card.groups) == (["own_alarm"], ["day0", "day1"])


@pytest.mark.slow
def test_the_starter_is_never_scored_on_what_it_learnt_from(real_sounds):
    assert "left out" in run("evaluate", "sound", real_sounds / "clips", expect=1).stderr


def test_weights_that_do_not_match_their_card_are_refused(tmp_path):
    model = shutil.copytree(cards.STARTERS / "sound", tmp_path / "model")
    (model / cards.WEIGHTS).write_bytes(b"other")
    assert "not those" in run("analyze", "sound", "a.wav", "--model", model, expect=1).stderr


@pytest.mark.slow
def test_bench_runs_both_pipelines():
    result = json.loads(run("bench", "sound", "--minutes", 1, "--json").stdout)
    assert result["ratio"] == pytest.approx(result["stock_cpu_s"] / result["ours_cpu_s"], rel=0.3)


def test_the_web_process_loads_no_models_libraries():
    code = (
        "import sys, siteportal.server; print({'torch', 'librosa', 'openvino'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
