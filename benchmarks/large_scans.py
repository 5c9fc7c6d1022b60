"""A scan of 300 frames and a cloud of 10 million points, in the running portal: `make scans`."""

import shutil
from pathlib import Path

import laspy
import numpy as np
from playwright.sync_api import expect, sync_playwright

from benchmarks.many_walls import timed
from benchmarks.soak import watching
from ml.simulate import rooms as simulated
from ml.simulate import tools
from tests import rooms
from tests.browser.conftest import NAMES
from tests.running import Portal

POINTS = 10**7


def files(folder: Path) -> dict[str, bytes]:
    """The scan goes round one room seven times, and each frame is far from the last."""
    simulated.write_scan(folder / "scan", 7, tools.LABELS, 300, (1920, 1440))
    points = rooms.corner(POINTS) * (10, 10, 2)
    las = laspy.create(point_format=2)
    las.header.scales = (0.001,) * 3
    las.x, las.y, las.z = points.T
    las.red, las.green, las.blue = (points * 6000 % 65535).astype(np.uint16).T
    las.write(folder / "a.laz")
    return {
        "A first photo, with the models' export": (folder / "scan/frame_00000.jpg").read_bytes(),
        "A photo": (folder / "scan/frame_00010.jpg").read_bytes(),
        "300 frames": rooms.zipped(folder / "scan"),
        "10 million points, LAZ": (folder / "a.laz").read_bytes(),
        "10 million points, PLY": rooms.ply(points),
    }


def test_large_scans(tmp_path: Path) -> None:
    made = files(tmp_path)
    with Portal(tmp_path) as portal, portal.new_project() as site, sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, NAMES)))
        context = playwright.chromium.launch(executable_path=path).new_context()
        context.add_cookies(portal.browser_cookies())
        for name, content in made.items():
            scan = site.upload(content, name, to="scan-uploads")
            with watching(portal.child("analysis")) as memory, timed(f"\n{name}"):
                assert site.finished(scan, 600)["state"] == "done"
            print(f"Peak {memory()[1]} MB, {site.get(f'pins/?scan={scan}').json()['count']} pins")
            about = site.get(f"scans/{scan}/").json()
            print(f"{about['frames']} frames searched")
            if about["to_plan"]:
                page = context.new_page()
                with timed("Open it"):
                    page.goto(f"{site.pages}scans/{scan}/")
                    expect(page.locator("#viewer")).to_have_attribute("data-drawn", "orbit")
                page.close()
                for kind in ("pdf", "csv", "ply"):
                    with timed(f"Export {kind}"):
                        site.get(f"scans/{scan}/{kind}/").raise_for_status()
