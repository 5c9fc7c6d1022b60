"""Renders and trains what the demo would be slow to: `make demo-inputs`."""

import json
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from ml import cards
from ml.simulate import examples, procedures, rooms
from ml.steps import train

_SIZE, _RATE_HZ = (640, 360), 8
_ABOUT = cards.About(
    "demo-only",
    "for the demo only: it knows stick figures and no real work",
    [{"name": "Simulated stick figures", "by": "SitePortal", "licence": "AGPL-3.0-only"}],
)


def write(out: Path, scratch: Path) -> None:
    film, parked = examples.trench(_SIZE, waits_s=6), examples.trench(_SIZE, "idle")
    examples.write(out / "dig.mp4", film, _RATE_HZ)
    examples.write(out / "parked.mp4", replace(parked, walkers=[]), _RATE_HZ)
    lying = rooms.write_scan(
        scratch / "room", examples.SEED, ("drill", "hammer", "grinder"), 12, (640, 480)
    )
    shutil.make_archive(str(out / "scan"), "zip", scratch / "room")
    about = {
        "trench": film.dug_ground(2).round(3).tolist(),
        "tool_m": lying[0].position_m.round(3).tolist(),
    }
    (out / "about.json").write_text(json.dumps(about) + "\n")
    others = procedures.write_data_set(scratch / "figures", 10, seed=0)  # not the demo's own runs
    train.train([others], out / "steps", None, lambda *_: None, _ABOUT, steps=200)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        write(Path(sys.argv[1]), Path(name))
