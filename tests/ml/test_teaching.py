import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch

from ml import cards
from ml.errors import BadInputError
from ml.teaching import adapter as adapters
from ml.teaching import memory, replay, vetting
from ml.teaching.adapter import Place
from ml.teaching.memory import Rows


def cluster(number, count, outputs=3):
    """Features round one of several centres, and the logits of a network that knows two."""
    features = torch.randn(count, 12) + 6 * torch.eye(12)[number]
    logits = torch.cat([features[:, :2], torch.full((count, 1), 2.0)], 1)
    return Rows(features, logits, torch.eye(outputs)[[min(number, outputs - 1)] * count])


def test_teaching_twice_keeps_the_first_classes_and_the_first_lesson(tmp_path):
    torch.manual_seed(0)
    recipe, starter = replay.Recipe(replay.ONE_OF, place := Place(tail=1)), cards.starter("motion")
    known = memory.joined([cluster(0, 300), cluster(1, 300), cluster(5, 300)])
    model = replay.saved(
        tmp_path / "0", starter, memory.arrays(known, place), ["a", "b"], [], None, adapts=0
    )
    for number, label in ((2, "c"), (3, "d")):
        labels = [*model.card.labels, label]
        arrays = replay.taught(
            model,
            labels,
            memory.joined([cluster(number, 2000, number + 2)]),
            recipe,
            lambda _: None,
        )
        model = replay.saved(tmp_path / label, model, arrays, labels, [], None)
    adapter = adapters.load(model, place)
    for number, answer in ((0, 0), (1, 1), (2, 2), (3, 3), (5, 4)):
        rows = cluster(number, 200)
        assert (adapter(rows.features, rows.logits).argmax(1) == answer).float().mean() > 0.9
    with pytest.raises(BadInputError, match="can only be taught more"):
        replay.suits(model, is_thorough=True)


@pytest.mark.parametrize(
    ("sense", "change", "cause"),
    [
        ("excavation", {"network": {"trunk": "hf-hub:a/b", "rivals": []}}, "its network"),
        ("sound", {"labels": ["<b>"]}, "its labels"),
        ("sound", {"thresholds": {"low": "x"}}, "its thresholds"),
        ("sound", {"data": 3}, "its data"),
        (
            "motion",
            {
                "input": {
                    "sensors": [["wrist", "acc"]],
                    "rate_hz": 10**9,
                    "window_s": 5,
                    "range_g": 2,
                }
            },
            "its input",
        ),
        ("motion", {"sense": "os"}, "no sense"),
    ],
)
def test_a_card_can_name_nothing_but_the_networks_that_are_here(tmp_path, sense, change, cause):
    starter = cards.starter(sense)
    cards.save(
        tmp_path, replace(starter.card, **change), (starter.folder / cards.WEIGHTS).read_bytes()
    )
    with pytest.raises(BadInputError, match=cause):
        vetting.vetted(tmp_path)


def test_weights_that_are_a_pickle_are_never_unpickled(tmp_path):
    class Touch:
        def __reduce__(self):
            return np.save, (str(tmp_path / "ran.npy"), 0)

    weights = pickle.dumps(Touch())
    cards.save(
        tmp_path, replace(cards.starter("sound").card, sha256=cards.digest(weights)), weights
    )
    with pytest.raises(BadInputError, match="do not fit"):
        vetting.vetted(tmp_path)
    assert not (tmp_path / "ran.npy").exists()


@pytest.mark.parametrize("sense", ["sound", "motion", "tools", "excavation"])
def test_each_starter_would_pass_as_an_import_and_can_be_taught(sense):
    starter = vetting.vetted(cards.starter(sense).folder)
    place = Place("detector." * (sense in ("tools", "excavation")))
    assert len(memory.load(starter, place, 1)) > 1000
