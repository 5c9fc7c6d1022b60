"""Follows every link, with markup in every name."""

import os
import re
import time
import zlib
from collections import Counter
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from tests import rooms, sounds, teaching, walls, wrists
from tests.cameras import TRENCH
from tests.running import EMAIL, PASSWORD

MARKUP = "<img src=x><b>&amp;" + "W" * 60
IS_THOROUGH = "SITEPORTAL_TEST_THOROUGH" in os.environ  # if not, axe sees each page in one look
LOOKS = [(390, "dark"), (1440, "light"), *[(390, "light"), (1440, "dark")] * IS_THOROUGH]
HINTS = re.compile("GPU stall|willReadFrequently")  # on how Plotly draws in 3D, with no GPU
ROLES = ("viewer", "supervisor", "inspector", "manager", "health")
VARIED = (
    "/inspections//",
    "/alerts//",
    "/recordings//",
)  # pages that differ much with their subject
FAULTS = """async ([width, isAudited]) => {
  const options = { resultTypes: ["violations"], preload: false };
  const { violations } = isAudited ? await axe.run(options) : { violations: [] };
  const faults = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
  const isWide = document.documentElement.scrollWidth > width;
  const inside = isWide ? [...document.querySelectorAll("main *")] : [];
  const wide = inside.findLast((each) => each.scrollWidth > width);
  return [
    ...faults.map(({ id, nodes }) => [id, nodes[0].html.slice(0, 200)]),
    ...(isWide ? [["scrolls sideways", wide?.outerHTML.slice(0, 200)]] : []),
  ];
}"""


@pytest.mark.slow
def test_every_page_is_accessible_fits_and_keeps_text_as_text(
    owners_page, new_page, portal, site, rendered
):
    site.patch("", json={"name": MARKUP})
    area = site.post("areas/", json={"name": MARKUP}).json()["id"]
    site.post("sensors/", json={"name": MARKUP, "area": area})
    site.post("invitations/", json={"email": "new@example.com", "roles": ["viewer"]})
    camera = site.post("cameras/", json={"name": MARKUP}).json()["id"]
    zone = site.post("zones/", json={"camera": camera, "name": MARKUP, "outline": TRENCH})
    furnish_alerts(site, zone.json()["id"], area)
    furnish_inspections(site, area)
    furnish_tool_map(site, area)
    furnish_crew(site, area)
    site.upload(teaching.whistle(0), MARKUP, to="teaching-uploads", sense="sound", group=MARKUP)
    site.upload(b"", MARKUP)
    site.upload(sounds.wav(sounds.site([], 1)), MARKUP, start=None)
    recording = site.upload(sounds.wav(sounds.site()), MARKUP, "2026-06-01T22:00")
    site.patch(f"recordings/{recording}/", json={"area": area})
    site.finished(
        site.upload(rendered("dig").read_bytes(), MARKUP, "2026-06-01T22:00:20", camera=camera)
    )
    window = {"start": "2026-06-01T21:00", "end": "2026-06-01T22:00:10"}
    site.post(
        "tasks/", json={"name": MARKUP, "activities": ["jackhammer"], **window}
    ).raise_for_status()
    site.post("notes/", json={"text": MARKUP}).raise_for_status()
    assert crawl(owners_page(), portal, site) >= 76
    for role in ROLES if IS_THOROUGH else ():
        invited = site.post("invitations/", json={"email": f"{role}@example.com", "roles": [role]})
        (page := new_page()).goto(invited.json()["link"])
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Create my account").click()
        expect(page.locator("#connection")).to_have_text("Live")
        print(role, count := crawl(page, portal, site), "kinds of page")
        assert count >= 30
        page.close()


def crawl(page, portal, site):
    """Returns how many kinds of page it saw."""
    page.add_init_script(AXE_SCRIPT)
    waiting, seen, faults = [site.pages], Counter(), []
    page.on("request", lambda r: r.url.startswith((portal.url, "data:")) or faults.append(r.url))
    page.on("console", lambda said: HINTS.search(said.text) or faults.append((page.url, said.text)))
    while waiting:
        url = waiting.pop(0)
        path = urlsplit(url).path
        kind = re.sub(r"\d+", "", path)
        is_elsewhere = path.startswith("/api/") or ("/p/" in path and site.pages not in url)
        if is_elsewhere or seen[path] or seen[kind] >= (2 if kind.endswith(VARIED) else 1):
            continue
        seen.update({path, kind})
        assert page.goto(url).ok, url
        if path.endswith("/activity/") and "/wearers/" not in path:
            page.locator("#details [data-span]").last.click()
            expect(page.locator("#span audio, #span img")).to_be_visible()
            expect(page.locator("#gantt")).to_contain_text("<img src=x><b>&amp;")
        if kind.endswith("/scans//"):
            page.locator("#pins a").click()
            expect(page.locator("#panel")).to_contain_text(MARKUP)
        if page.locator("#witnesses").count():
            expect(page.locator("#around")).to_be_visible()
        if page.locator("img[src=x]").count():
            faults.append((path, "markup"))
        waiting += page.eval_on_selector_all("a[href]", "links => links.map(link => link.href)")
        for number, (width, scheme) in enumerate(LOOKS):
            is_audited = (
                IS_THOROUGH
                or zlib.crc32(kind.rpartition("/p/site")[2].lstrip("-").encode()) % 2 == number
            )
            page.set_viewport_size({"width": width, "height": 900})
            page.emulate_media(color_scheme=scheme)
            faults += [(path, width, *each) for each in page.evaluate(FAULTS, [width, is_audited])]
    assert not faults, "\n".join(map(str, faults))
    return len({re.sub(r"\d+", "", path) for path in seen})


def furnish_inspections(site, area):
    """One that is signed as failed, and one under way."""
    steps = [{"name": MARKUP, "is_hold_point": True}, {"name": "b"}]
    method = site.post("methods/", json={"name": MARKUP, "steps": steps}).json()
    for name in (MARKUP, "Wall 2"):
        site.post("elements/", json={"name": name, "area": area, "method": method["id"]})
    photo = site.upload(walls.photo(), MARKUP, "2026-06-01T20:00", to="footage-uploads")
    seen = {"activity": method["steps"][0]["activity"], "start": 1780000000, "end": 1780000060}
    failed, _ = ids = [each["id"] for each in site.get("inspections/").json()["results"]]
    for pk in ids:
        site.post(f"inspections/{pk}/recordings/", json={"recordings": [photo]})
        site.post(f"inspections/{pk}/witness/", json=seen | {"note": MARKUP}).raise_for_status()
    site.finished(photo)
    failure = {"decision": "fail", "reason": MARKUP, "owner": EMAIL, "due": "2026-07-01"}
    site.post(f"inspections/{failed}/decide/", json=failure)
    site.post("reports/", json={"inspections": [failed]}).raise_for_status()


def furnish_tool_map(site, area):
    scan = site.upload(rooms.ply(rooms.corner()), MARKUP, to="scan-uploads", area=area)
    site.finished(scan)
    site.post("pins/", json={"scan": scan, "label": "saw", "plan_m": [0, 0, 0]})
    site.post("walkways/", json={"scan": scan, "name": MARKUP, "outline": rooms.square((0, 0))})


def furnish_alerts(site, zone, area):
    """The channel is turned off, so nothing is sent to its address."""
    window = {"start": time.time(), "end": time.time() + 7200}
    hook = {"transport": "webhook", "settings": {"url": "http://192.168.0.9/"}, "is_on": False}
    for path, fields in {
        "permits/": {"reference": MARKUP[:60], "issuer": MARKUP, "method": "hand", "zones": [zone]},
        "channels/": {"name": MARKUP, "area": area, **hook},
        "routes/": {"area": area, "first": ["manager"]},
        "mutes/": {"kinds": ["digging"], "reason": MARKUP},
        "alerts/drill/": {"area": area},
    }.items():
        site.post(path, json=fields | window).raise_for_status()


def furnish_crew(site, area):
    content = wrists.csv(wrists.rows(wrists.FALL, 25), f"time_s,{MARKUP} x,{MARKUP} y,{MARKUP} z")
    for _ in range(3):
        wearer = site.post("wearers/", json={"name": MARKUP, "crew": MARKUP, "area": area}).json()
        file = site.upload(content, MARKUP, to="wearable-uploads", wearer=wearer["id"])
        site.post(f"wearable-files/{file}/confirm/", json={"start": "2026-06-01T22:00"})
