"""An 8-hour file at 100 Hz, and 30 wearers who stream, in the running portal: `make shifts`."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import polars as pl
import psutil

from benchmarks.many_walls import timed
from benchmarks.soak import watching
from tests import wrists
from tests.running import Portal, until

WEARERS, SECONDS = 30, 90


def test_a_long_file(tmp_path: Path) -> None:
    """Its times are text, which is the slowest to read."""
    table = wrists.rows([*wrists.WORK, ("stand", 120)] * 120, 100, start=1.78e9)
    times = pl.Series(table[:, 0] * 1000).round().cast(pl.Int64).cast(pl.Datetime("ms"))
    axes = {f"Wrist {axis}": table[:, at] for at, axis in enumerate("XYZ", 1)}
    path = tmp_path / "day.csv"
    pl.DataFrame({"Timestamp": times, **axes}).write_csv(path, float_precision=4)
    command = [sys.executable, "-m", "siteportal", "analyze", "motion", path, "--json"]
    for name in ("A first run", "The command"):
        with (
            timed(f"\n{name}"),
            subprocess.Popen(command, stdout=subprocess.DEVNULL) as process,
            watching(psutil.Process(process.pid)) as memory,
        ):
            assert process.wait() == 0
        print(f"Peak {memory()[1]} MB, for {path.stat().st_size // 10**6} MB")
    with Portal(tmp_path) as portal, portal.new_project() as site:
        wearer = site.post("wearers/", json={"name": "One", "crew": "A"}).json()["id"]
        with watching(portal.child("analysis")) as memory:
            with timed("Upload and preview"):
                file = site.upload(
                    path.read_bytes(), "a.csv", None, "wearable-uploads", wearer=wearer
                )
                url = f"wearable-files/{file}/"
                until(lambda: site.get(url).json()["state"] == "to check", 120)
            with timed("Analyse"):
                site.post(f"{url}confirm/", json={})
                until(lambda: site.get(url).json()["state"] == "analysed", 120)
        print(f"Peak {memory()[1]} MB")
        with timed("Its lane"):
            site.get("timeline/", params={"wearer": wearer}).raise_for_status()


def test_many_streams(tmp_path: Path) -> None:
    """Each pushes once a second, at 50 Hz. One falls."""
    with Portal(tmp_path) as portal, portal.new_project() as site:
        ids = [
            site.post("wearers/", json={"name": "W", "crew": "A"}).json()["id"]
            for _ in range(WEARERS)
        ]
        secrets = [site.post(f"wearers/{each}/token/").json()["secret"] for each in ids]
        start, waits_s = time.time() + 2, []

        def stream(number: int) -> None:
            plan = [("walk", SECONDS - 20), ("walk" if number else "lie", 20)]
            with httpx.Client(trust_env=False, timeout=60) as client:
                for second in np.split(wrists.rows(plan, start=start + number / WEARERS), SECONDS):
                    time.sleep(max(second[-1, 0] - time.time(), 0))
                    url, body = (
                        f"{site.base_url}batches/?token={secrets[number]}",
                        wrists.sensor_logger(second),
                    )
                    waits_s.append(
                        client.post(url, json=body).raise_for_status().elapsed.total_seconds()
                    )

        with ThreadPoolExecutor(WEARERS) as pool:
            streams = pool.map(stream, range(WEARERS))
            until(lambda: site.get("alerts/").json()["count"], 2 * SECONDS)
            print(f"\nThe alert came {time.time() - start - SECONDS + 20:.1f} s after the impact")
            list(streams)
        print(
            f"A push took {np.median(waits_s):.3f} s, and {np.quantile(waits_s, 0.95):.3f} s at p95"
        )
