"""A real RTSP camera, watcher, worker and socket."""

import re

from playwright.sync_api import expect

from tests import walls
from tests.cameras import PASSWORD, TRENCH, USER, RtspServer, allow_loopback
from tests.running import until


def spots(page, corners):
    expect(page.locator("canvas[data-shown]")).to_be_visible()
    page.locator("#editor").scroll_into_view_if_needed()
    box = page.locator("#editor").bounding_box()
    return [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in corners]


def follow_a_wall_live(page, site):
    method = site.post("methods/", json=walls.PLASTER).json()["id"]
    site.post("elements/", json={"name": "Wall 1", "method": method})
    page.get_by_role("link", name="Inspections").click()
    page.get_by_role("link", name="Wall 1").click()
    page.get_by_role("link", name="Use a live camera").click()
    page.get_by_role("button", name="Start").click()
    until(lambda: [f for f in site.get("footage/").json()["results"] if f["duration_s"] > 4])
    page.get_by_role("button", name="Screeding").click()
    page.keyboard.press("ArrowRight")
    page.get_by_role("button", name="Screeding").click()
    expect(page.locator("#banner .alarm")).to_contain_text("not seen")
    page.get_by_role("button", name="Stop the camera").click()
    (footage,) = until(lambda: [f for f in site.get("footage/").json()["results"] if f["sha256"]])
    assert site.finished(footage["id"])["state"] == "done"
    page.reload()
    page.get_by_role("button", name="Play or pause").click()
    until(lambda: page.locator("video").evaluate("clip => clip.currentTime") > 0.3)


def test_a_camera_is_added_a_zone_drawn_a_dig_alarms_and_an_outage_shows(
    owners_page, portal, site, rendered, tmp_path
):
    allow_loopback(site)
    page = owners_page(viewport={"width": 1440, "height": 1000})
    with RtspServer(tmp_path, gate=rendered("idle")) as server:
        page.goto(site.pages + "live/")
        page.get_by_role("link", name="Add a camera").click()
        for label, text in {
            "Name": "Gate",
            "Address": server.url("gate"),
            "User name": USER,
        }.items():
            page.get_by_label(label, exact=True).fill(text)
        page.get_by_label("Password").fill("wrong")
        page.get_by_role("button", name="Test and add").click()
        expect(page.get_by_role("alert")).to_contain_text("refused the user name or password")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Test and add").click()

        page.get_by_role("link", name="Draw a zone").click()
        for spot in spots(page, TRENCH):
            page.mouse.click(*spot)
        page.get_by_label("Name").fill("Gas main")
        page.get_by_role("button", name="Save the zone").click()
        page.get_by_role("link", name="Live", exact=True).click()
        expect(page.locator("#cameras .badge")).to_have_text("Watching")
        expect(page.locator("canvas")).to_have_attribute("data-shown", re.compile("[3-9]"))
        raised = {alert["kind"] for alert in site.get("alerts/").json()["results"]}
        assert raised <= {"unwatched"}, "a parked machine and a walker, after a slow start at worst"

        server.files["gate"] = rendered("dig")
        page.locator("#banner").get_by_text("Digging in Gas main").click()
        page.locator("video").evaluate("clip => clip.play()")
        until(lambda: page.locator("video").evaluate("clip => clip.currentTime") > 0.3)
        assert 13 < page.locator("video").evaluate("clip => clip.duration") < 15
        expect(page.locator("main")).to_contain_text("The clip starts 10 s before")
        page.get_by_role("button", name="Wrong alert").click()
        expect(page.locator("main")).to_contain_text("kept for teaching")

        server.files["gate"] = rendered("idle")
        page.get_by_role("link", name="Live", exact=True).click()
        server.stop()
        expect(page.locator("#cameras .badge")).to_contain_text("Unwatched")
        expect(page.locator("#banner")).to_contain_text("Unwatched")
        server.start()
        expect(page.locator("#cameras .badge")).to_have_text("Watching")
        expect(page.locator("#banner")).to_be_hidden()

        follow_a_wall_live(page, site)
        page.get_by_role("link", name="Live", exact=True).click()
        page.get_by_role("link", name="Gate", exact=True).click()
        page.get_by_role("link", name="Set up").click()
        page.get_by_role("button", name="Pause").click()
        page.get_by_role("dialog").get_by_role("button", name="Pause").click()
        expect(page.get_by_role("button", name="Resume")).to_be_visible()
        assert site.get("zones/").json()["results"][0]["is_unwatched"]
    assert PASSWORD[:4] not in portal.output() and "p%23ss" not in portal.output()


def test_a_zone_is_drawn_by_touch_refused_if_it_crosses_and_mended_by_dragging(
    owners_page, site, rendered
):
    camera = site.post("cameras/", json={"name": "Gate"}).json()["id"]
    page = owners_page(viewport={"width": 390, "height": 844}, has_touch=True)
    page.goto(f"{site.pages}cameras/{camera}/")
    page.get_by_role("button", name="Upload video").click()
    page.get_by_label("Files").set_input_files(rendered("idle"))
    page.get_by_role("button", name="Upload and analyse").click()
    page.get_by_role("link", name="Draw a zone").click()
    for spot in spots(page, [(0.2, 0.2), (0.8, 0.2), (0.2, 0.8), (0.8, 0.8)]):
        page.touchscreen.tap(*spot)
    page.get_by_role("button", name="Save the zone").click()
    expect(page.get_by_role("alert")).to_contain_text("crosses itself")

    start, end = spots(page, [(0.8, 0.8), (0.1, 0.5)])
    touch = page.context.new_cdp_session(page)
    for kind, points in (("Start", [start]), ("Move", [end]), ("End", [])):
        at = [{"x": x, "y": y} for x, y in points]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": at})
    page.get_by_role("button", name="Corner 1:").press("Shift+ArrowUp")
    page.get_by_role("button", name="Save the zone").click()
    expect(page.get_by_role("link", name="Zone 1")).to_be_visible()
    (zone,) = site.get("zones/").json()["results"]
    rounded = [[round(20 * x) / 20 for x in corner] for corner in zone["outline"]]
    assert rounded == [[0.2, 0.15], [0.8, 0.2], [0.2, 0.8], [0.1, 0.5]]
