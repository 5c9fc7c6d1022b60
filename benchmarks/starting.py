"""New processes, the first time and the second: `make starts`."""

import os
import subprocess
from contextlib import ExitStack
from pathlib import Path

from benchmarks.many_walls import timed
from tests import sounds
from tests.running import COMMAND, OWNER, Portal


def test_starting(tmp_path: Path) -> None:
    cache = {"SITEPORTAL_CACHE_DIR": str(tmp_path / "cache")}
    (clip := tmp_path / "clip.wav").write_bytes(sounds.wav(sounds.site([], 10)))
    for when in ("first", "later"):
        with timed(f"\nanalyze sound, {when}"):
            analyze = [COMMAND, "analyze", "sound", str(clip)]
            subprocess.run(analyze, env=os.environ | cache, check=True, capture_output=True)
        with ExitStack() as running, timed(f"up, {when}"):
            running.enter_context(Portal(tmp_path, env=OWNER | cache))
