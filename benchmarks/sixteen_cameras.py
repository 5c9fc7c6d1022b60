"""Sixteen 640 by 360 RTSP cameras in the real portal, a quarter of them busy: `make cameras`.

Four at a time show a dig and a walker, while the others show a parked machine, until each has had
its turn. The RTSP server and its feeders run on the same cores. CAMERAS changes their number.
"""

import os
import time
from dataclasses import replace
from itertools import batched
from pathlib import Path

import numpy as np

from ml.simulate import examples
from tests.cameras import RtspServer, add_camera, allow_loopback
from tests.running import Portal, until

CAMERAS = int(os.environ.get("CAMERAS", 16))
SIZE, RATE_HZ = (640, 360), 15


def test_sixteen_cameras(tmp_path: Path) -> None:
    film = examples.trench(SIZE, waits_s=3)
    dig = examples.write(tmp_path / "dig.mp4", film, RATE_HZ)
    parked = replace(examples.trench(SIZE, "idle"), walkers=[])
    still = examples.write(tmp_path / "still.mp4", parked, RATE_HZ)
    names = [f"camera{number}" for number in range(CAMERAS)]
    with (
        RtspServer(tmp_path, **dict.fromkeys(names, still)) as server,
        Portal(tmp_path) as portal,
        portal.new_project() as site,
    ):
        allow_loopback(site)
        for name in names:
            add_camera(site, server, name)

        def listed(what: str) -> list[dict]:
            return site.get(what).json()["results"]

        until(lambda: all(each["state"] == "watching" for each in listed("cameras/")))
        time.sleep(10)
        (watcher := portal.child("watcher")).cpu_percent()
        lags_s, states, delays_s = [], set(), dict[str, float]()
        landings_s = {}
        for busy in batched(names, CAMERAS // 4, strict=True):
            server.files |= dict.fromkeys(names, still) | dict.fromkeys(busy, dig)
            began = time.monotonic()
            landings_s |= dict.fromkeys(busy, began + film.digs[0][0])
            while time.monotonic() - began < film.routine.duration_s - 1:
                for alert in (each for each in listed("alerts/") if each["kind"] == "digging"):
                    name = alert["place"]
                    delays_s.setdefault(name, time.monotonic() - landings_s[name])
                for each in listed("cameras/"):
                    lags_s.append(each["lag_s"])  # the worst look since the watcher last wrote
                    states.add(each["state"])
                time.sleep(0.4)
        cores, held_mb = watcher.cpu_percent() / 100, watcher.memory_info().rss // 10**6
        kinds = [alert["kind"] for alert in listed("alerts/")]

    print(f"\n{CAMERAS} cameras. The watcher took {cores:.2f} cores and {held_mb} MB")
    print(f"States: {sorted(states)}")
    print("Lag: median, 99th percentile, worst", np.percentile(lags_s, (50, 99, 100)).round(2))
    print(
        "From the bucket's landing to the alert in the API", np.sort([*delays_s.values()]).round(1)
    )
    assert states == {"watching"} and "Traceback" not in portal.output()
    assert kinds == ["digging"] * CAMERAS
