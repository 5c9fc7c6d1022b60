"""The sound starter in floats and as it runs, on the same real clips: `make quantised`.

It learnt from them, so only the difference means anything. The first fold chose the settings of
the quantising, and is left out.
"""

import sys
from dataclasses import replace
from pathlib import Path

from ml import cards, runtime, splits
from ml.sound import analyse, clips, export, trials
from ml.sound.evaluate import Results

FIGURES = ("tagging_f1", "map", "segment_f1", "event_f1", "background_flagged")

if __name__ == "__main__":
    model, examples = cards.starter("sound"), clips.examples_in([Path(sys.argv[1])])
    quick, trials.MIXTURES = analyse.listener(model), 500
    plain = replace(quick, session=runtime.Session(replace(export.load(model), for_cpu=None)))
    for name, listener in {"floats": plain, "integers": quick}.items():
        tried = trials.run(listener, splits.split(examples, 0, 4)[0])
        figures = Results().add(tried, listener.thresholds.high).figures(examples)
        print(name, {key: figures[key] for key in ("clips", "mixtures", *FIGURES)})
        print({label: its["segment_f1"] for label, its in figures["classes"].items()})
