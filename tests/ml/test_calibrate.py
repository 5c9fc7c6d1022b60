from pathlib import Path

from ml.datasets import Example
from ml.sound.calibrate import upper_thresholds
from ml.sound.evaluate import Results
from ml.sound.trials import Trial
from ml.spans import Span


def clips(count, label, **scores):
    example = Example(Path(), "group", "session", frozenset({label}), (), None)
    return [Trial([Span(name, 0, 4, score) for name, score in scores.items()], [], example)] * count


def test_each_class_gets_the_threshold_that_parts_its_hits_from_its_mistakes():
    trials = clips(20, "saw", saw=0.95) + clips(20, "drill", drill=0.6, saw=0.8)
    high = upper_thresholds(trials, ["saw", "drill", "unheard"])
    assert high == {"saw": 0.825, "drill": 0.6, "unheard": 0.7}


def test_hits_are_given_up_until_little_background_is_flagged():
    work = clips(100, "engine", engine=0.95) + clips(50, "engine", engine=0.75)
    assert upper_thresholds(work, ["engine"]) == {"engine": 0.7}
    trials = work + clips(4, "background", engine=0.8) + clips(16, "background")
    results = Results().add(trials, upper_thresholds(trials, ["engine"]))
    assert (results.flagged(), results.tags.hits["engine"]) == (0, 100)
