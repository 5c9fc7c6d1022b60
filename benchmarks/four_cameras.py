"""Four 720p RTSP cameras in the real portal, with its pages in use: `make soak-cameras`.

Every camera shows a machine at work and a walker, so no look is skipped. The RTSP server and its
feeders run on the same cores. MINUTES and CAMERAS in the environment change the run.
"""

import os
import time
from pathlib import Path

import numpy as np
import psutil

from ml.simulate import examples
from tests.cameras import RtspServer, add_camera, allow_loopback
from tests.running import Portal, until

MINUTES = float(os.environ.get("MINUTES", 30))
CAMERAS = int(os.environ.get("CAMERAS", 4))
RATE_HZ = 15
MB = 10**6


def test_cameras_keep_up_in_flat_memory(tmp_path: Path) -> None:
    video = examples.write(tmp_path / "dig.mp4", examples.trench((1280, 720), waits_s=3), RATE_HZ)
    files = {f"camera{number}": video for number in range(CAMERAS)}
    with (
        RtspServer(tmp_path, **files) as server,
        Portal(tmp_path) as portal,
        portal.new_project() as site,
    ):
        allow_loopback(site)
        for name in files:
            add_camera(site, server, name)

        def cameras() -> list[dict]:
            return site.get("cameras/").json()["results"]

        until(lambda: all(each["state"] == "watching" for each in cameras()))
        time.sleep(10)
        watcher: psutil.Process = portal.child("watcher")
        watcher.cpu_percent()
        lags_s, pages_s, resident, states = [], [], [], set()
        began = time.monotonic()
        while time.monotonic() - began < MINUTES * 60:
            for each in cameras():
                lags_s.append(each["lag_s"])  # the worst look since the watcher last wrote
                states.add(each["state"])
                site.get(f"cameras/{each['id']}/picture/")
            for page in ("live/", "alerts/", ""):
                pages_s.append(
                    site.get(site.pages + page).raise_for_status().elapsed.total_seconds()
                )
            resident.append(watcher.memory_info().rss // MB)
            time.sleep(2)
        cores, alerts = watcher.cpu_percent() / 100, site.get("alerts/").json()["results"]

    sixths = [int(np.median(part)) for part in np.array_split(resident, 6)]
    print(f"\n{CAMERAS} cameras, {MINUTES:g} minutes, {video.stat().st_size // 1000} kB a loop")
    for name, seconds in (("lag", lags_s), ("page", pages_s)):
        print(
            name, "median, 99th percentile, worst:", np.percentile(seconds, (50, 99, 100)).round(2)
        )
    print(f"watcher: {cores:.2f} cores; MB in each sixth of the run: {sixths}")
    assert states == {"watching"} and "Traceback" not in portal.output()
    assert [(a["kind"], bool(a["clip"])) for a in alerts] == [("digging", True)] * CAMERAS
    assert sixths[-1] < 1.05 * sixths[1]
