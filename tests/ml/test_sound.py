import math

import librosa
import numpy as np
import pytest
import torch

from ml import cards
from ml.sound import analyse, features, fit, network, rhythm, weights
from ml.sound.decoding import Thresholds
from ml.spans import Span
from tests import sounds


@pytest.fixture(scope="module")
def listener():
    return analyse.listener(cards.starter("sound"))


def test_overlapping_activities_are_found_at_any_level(listener):
    for gain in (0.1, 1, 3):
        found = listener.spans(sounds.site() * np.float32(gain))
        sounds.assert_like([(s.label, s.start_s, s.end_s) for s in found])


def test_a_span_across_windows_and_stretches_has_no_seam(listener):
    plan = [Span("jackhammer", 20, 260)]
    samples = sounds.site(plan, 280)
    whole = listener.spans(samples)
    sounds.assert_like([(s.label, s.start_s, s.end_s) for s in whole], plan)
    stretches = list(listener.stream(np.array_split(samples, 997)))
    assert len(stretches) > 2 and stretches[-1].spans == whole
    np.testing.assert_array_equal(np.concatenate([s.samples for s in stretches]), samples)


@pytest.mark.parametrize("count", [1, 700, 16_000 * 40])
@pytest.mark.parametrize("level", [0, 1e-4, 1e-2])
def test_silence_and_hiss_give_no_spans(listener, count, level):
    hiss = np.random.default_rng(0).standard_normal(count, np.float32)
    assert listener.spans(hiss * np.float32(level)) == []


def test_a_run_above_the_lower_threshold_counts_only_if_it_passes_the_upper():
    thresholds = Thresholds(0.2, {"a": 0.7})
    scores = np.array([[0.1], [0.3], [0.8], [0.25], [0.1], [0.6], [0.6]], np.float32)
    kept = list(filter(thresholds.passes, thresholds.candidates(scores, ["a"])))
    assert kept == [Span("a", 0.08, 0.32, 0.8)]


def test_weak_labels_pool_as_the_paper_does_and_an_unchecked_class_teaches_nothing():
    assert network.clip_scores(torch.tensor([[[0.2], [0.8]]])).item() == pytest.approx(0.68)
    logits = torch.zeros(1, 3, 2, requires_grad=True)
    truth = torch.tensor([[[1, 0], [0, math.nan], [math.nan, 0]]])
    fit.weak_loss(logits, fit.weak_truth(truth)).backward()
    assert logits.grad[..., 0].all() and not logits.grad[..., 1].any()
    logits.grad = None
    fit.frame_loss(logits, truth, 1).backward()
    assert (logits.grad == 0).tolist() == truth.isnan().tolist()


def test_the_front_end_gives_the_levels_that_the_trunk_was_trained_on():
    samples = sounds.site()
    theirs = librosa.feature.melspectrogram(
        y=librosa.resample(samples, orig_sr=16_000, target_sr=22_050),
        **{"sr": 22_050, "n_fft": 2048, "win_length": 882, "hop_length": 441, "n_mels": 64},
    )
    ours = features.mel_power(samples).mean(axis=0)
    np.testing.assert_allclose(ours, theirs.mean(axis=1)[: len(ours)], rtol=0.1)


def test_the_export_agrees_with_the_network(listener):
    samples = sounds.site()[: 64 * 4 * features.FRAME]
    inputs = features.power_spectra(samples), rhythm.rhythm(samples)
    with torch.no_grad():
        scores = weights.load(cards.starter("sound"))(*(torch.from_numpy(x)[None] for x in inputs))
    assert np.abs(listener.session.run_all(*inputs)[0] - scores[0].numpy()).mean() < 0.002


def test_the_starters_card_is_honest_and_its_weights_are_small():
    starter = cards.starter("sound")
    assert len(starter.card.labels) == 10 and starter.card.needs_teaching == ["nail_gun"]
    assert "not validated on your site" in starter.card.notice
    assert list(starter.card.figures["all_folds"]["classes"]) == starter.card.labels
    assert (starter.folder / cards.WEIGHTS).stat().st_size < 25e6
