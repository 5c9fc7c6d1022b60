"""Memory on very large input, in the real portal: `make soak`. It needs 4 GB of free disk."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import soundfile
import soxr

from tests import sounds
from tests.running import OWNER, Portal, Site

HOURS = 8
MB = 10**6


@contextmanager
def watching(process: psutil.Process) -> Iterator[Callable[[], tuple[int, int]]]:
    """Gives the resident memory of a process with its children: at first, and at its peak."""

    def resident() -> int:
        total = 0
        for each in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                total += each.memory_info().rss
        return total

    readings, stop = [resident()], threading.Event()

    def read() -> None:
        while not stop.wait(0.05):
            readings.append(resident())

    threading.Thread(target=read, daemon=True).start()
    try:
        yield lambda: (readings[0] // MB, max(readings) // MB)
    finally:
        stop.set()


def long_day(path: Path) -> int:
    """A WAV file of over 1 GB. Returns how many spans are in it."""
    rate = 18_000
    part = sounds.site()
    repeats = HOURS * 3600 * sounds.RATE // len(part)
    part = soxr.resample(part, sounds.RATE, rate)
    with soundfile.SoundFile(path, "w", rate, 1) as file:
        for _ in range(repeats):
            file.write(part)
    return repeats * len(sounds.PLAN)


def upload(site: Site, path: Path) -> int:
    fields = {"name": path.name, "size": path.stat().st_size, "start": "2026-06-01T09:00:00"}
    state = site.post("uploads/", json=fields).json()
    with path.open("rb") as file:
        while not state["recording"]:
            state = site.send_chunk(state, file.read(state["chunk_size"]))
    return state["recording"]


def test_a_long_day(tmp_path: Path) -> None:
    path = tmp_path / "day.wav"
    expected, size = long_day(path), path.stat().st_size
    cold = {"SITEPORTAL_CACHE_DIR": str(tmp_path / "cache")}  # so that the export counts too
    with Portal(tmp_path, env=OWNER | cold) as portal, portal.new_project() as site:
        with watching(portal.child("analysis")) as worker, watching(portal.child("web")) as web:
            began = time.monotonic()
            recording = upload(site, path)
            uploaded = time.monotonic()
            before, peak = web()
            print(f"\n{size // MB} MB up: {uploaded - began:.0f} s, web {before} to {peak} MB")
            assert size > 1000 * MB and peak - before < 100

            assert site.finished(recording, 3600)["state"] == "done"
            print(f"{HOURS} hours: {time.monotonic() - uploaded:.0f} s, worker {worker()[1]} MB")
            assert worker()[1] < 1000

        found = site.get("spans/").json()["count"]
        print(f"{found} spans, of {expected} in the file")
        assert np.isclose(found, expected, rtol=0.02)

        with (
            watching(portal.child("web")) as web,
            site.stream("GET", f"recordings/{recording}/file/") as download,
        ):
            time.sleep(5)  # a client that is slow to read
            assert sum(map(len, download.iter_raw())) == size
            before, peak = web()
            print(f"download: web {before} to {peak} MB")
            assert peak - before < 100
