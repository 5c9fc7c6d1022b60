"""Work that the portal does in a process of its own, which yields to everything else.

`python -m ml.teaching.run train SENSE FOLDER NAME [PARENT]`, or `vet FOLDER`. It prints lines of
JSON: a `stage` with its `share`, and at last a `result` or an `error`.
"""

import json
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from ml import cards
from ml.errors import BadInputError


def train(sense: str, folder: str, name: str, parent: str = "") -> Any:
    """From `train/` to `model/`, and compared with the parent on `test/`."""
    from ml.teaching import comparing, vetting

    work, old = Path(folder), cards.load(Path(parent), sense) if parent else None
    about = cards.About(name, "taught on a site's own examples", [{"name": f"Examples for {name}"}])
    start = None if sense == "steps" else old  # all that a model of steps knows is in the data
    trainer = import_module(f"ml.{sense}.train")
    new = trainer.train([work / "train"], work / "model", start, _progress, about=about)
    _progress(comparing.STAGE, 0)
    vetting.try_out(new)
    return comparing.compare(old, new, work / "test", _progress) if (work / "test").exists() else {}


def vet(folder: str) -> Any:
    return import_module("ml.teaching.vetting").vetted(Path(folder)).card.sense


def _progress(stage: str, share: float) -> None:
    _say(stage=stage, share=share)


def _say(**fields: Any) -> None:
    """If the portal's worker has died, this fails, and so ends the work."""
    print(json.dumps(fields), flush=True)


if __name__ == "__main__":
    os.nice(int(os.environ.get("SITEPORTAL_TRAINING_NICENESS", 10)))
    os.environ["OMP_WAIT_POLICY"] = "PASSIVE"
    try:
        _say(result={"train": train, "vet": vet}[sys.argv[1]](*sys.argv[2:]))  # type: ignore[operator]
    except BadInputError as error:
        _say(error=str(error))
