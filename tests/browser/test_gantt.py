"""A manager's day in Chromium, against the real portal. The browser is in another time zone."""

import csv
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests import sounds
from tests.running import EMAIL, PASSWORD, until

BARS = "#gantt .barlayer .trace:last-child .point path"
WAV = sounds.wav(sounds.site())


@pytest.fixture
def page(owners_page, site):
    page = owners_page(viewport={"width": 1440, "height": 1200})
    page.goto(site.pages + "activity/")
    expect(page.locator("#connection")).to_have_text("Live")
    page.evaluate("window.neverReloaded = true")
    return page


def upload(page, content, start="", name="day.wav"):
    page.get_by_role("button", name="Upload", exact=True).click()
    page.get_by_label("Files").set_input_files(
        {"name": name, "mimeType": "audio/wav", "buffer": content}
    )
    page.locator("#upload").get_by_label("Recording started").fill(start)
    page.get_by_role("button", name="Upload and analyse").click()


def click_bar(page, index):
    """The chart moves up when the analysis's card goes, and may be a fetch behind the list."""
    expect(page.locator("#pending")).to_be_hidden()
    until(lambda: page.evaluate("document.getElementById('gantt').data.at(-1).x.length") > index)
    box = until(page.locator(BARS).nth(index).bounding_box)
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def assert_plays(page):
    player = page.locator("#span audio")
    until(lambda: player.evaluate("audio => audio.currentTime > 0.3 && !audio.error"))
    return player.evaluate("audio => audio.duration")


def test_log_in_upload_see_bars_arrive_without_a_reload_and_play_one(new_page, site):
    (page := new_page()).goto(site.pages + "activity/")
    page.get_by_label("Email").fill(EMAIL)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    expect(page.locator("#connection")).to_have_text("Live")
    page.evaluate("window.neverReloaded = true")
    upload(page, WAV, "2026-06-01T09:00")
    expect(page.locator("#totals")).to_contain_text("Jackhammer")
    expect(page.locator(BARS)).to_have_count(3)
    expect(page.locator("#range")).to_contain_text(
        "1 Jun 2026 08:59:59 to 09:00:45 (Europe/London)"
    )
    click_bar(page, 0)
    assert assert_plays(page) == pytest.approx(10, abs=2)
    assert page.evaluate("window.neverReloaded")


def test_a_real_recording_becomes_a_bar_that_plays(page, real_sounds):
    clip = real_sounds / "clips/urbansound8k/14113-4-0-0.ogg"
    upload(page, clip.read_bytes(), "2026-06-01T09:00", clip.name)
    expect(page.locator("#totals")).to_contain_text("Drilling")
    click_bar(page, 0)
    assert assert_plays(page) > 1


def test_a_file_with_no_start_time_is_asked_about_and_a_bad_one_says_why(page):
    upload(page, b"not sound", name="notes.wav")
    expect(page.locator("#pending")).to_contain_text("not an audio or video file")
    upload(page, WAV)
    page.locator("#pending").get_by_label("Recording started").fill("2026-06-01T22:00")
    page.get_by_role("button", name="Analyse", exact=True).click()
    expect(page.locator("#banner")).to_contain_text("To review: Loud work outside working hours")


def test_confirm_relabel_trim_reject_add_and_export(page, site):
    site.finished(site.upload(WAV))
    panel = page.locator("#span")
    expect(page.locator("#details tbody [data-span]")).to_have_count(3)
    click_bar(page, 0)
    panel.get_by_role("button", name="Confirm").click()
    expect(panel).to_contain_text("Confirmed")

    page.get_by_role("button", name="Play Reversing beeper").click()
    expect(panel.locator("h2")).to_have_text("Reversing beeper")
    panel.get_by_label("Activity").select_option("nail_gun")
    panel.get_by_label("End", exact=True).fill("2026-06-01T09:00:28")
    panel.get_by_role("button", name="Save").click()
    expect(panel).to_contain_text("Corrected")
    expect(page.locator("#gantt")).to_contain_text("Nail gun")

    click_bar(page, 1)
    expect(panel).to_contain_text("Not checked")
    panel.get_by_role("button", name="Reject").click()
    expect(panel).to_contain_text("Rejected")

    page.get_by_role("button", name="Add a span").click()
    expect(panel.locator("h2")).to_have_text("Add a span")
    panel.get_by_label("Activity").select_option("welding")
    panel.get_by_role("button", name="Drag on the chart").click()
    box = page.locator("#gantt .nsewdrag").bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.8, box["y"] + 10)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.9, box["y"] + 10, steps=5)
    page.mouse.up()
    expect(panel.get_by_label("Start")).to_have_value(re.compile("09:00:36"))
    panel.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator("#totals")).to_contain_text("Welding")

    with page.expect_download() as download:
        page.get_by_role("link", name="Spans CSV").click()
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert [row["decision"] for row in rows] == ["confirmed", "corrected", "rejected", "added"]
    assert rows[1]["end"] == "2026-06-01T09:00:28.000+01:00"
    assert rows[3]["start"].startswith("2026-06-01T09:00:36.")


def test_zoom_from_a_month_to_seconds_and_the_url_keeps_the_view(page, site):
    site.finished(site.upload(WAV))
    expect(page.locator("#totals")).to_contain_text("Jackhammer")
    page.get_by_role("button", name="Month").click()
    expect(page.locator("#range")).to_contain_text("17 May 2026 00:00 to Wed, 17 Jun 2026 00:00")
    expect(page.locator("#details")).to_contain_text("30 days in view have no recording")
    assert page.locator(BARS).first.bounding_box()["width"] >= 4
    page.get_by_role("button", name="Minute").click()
    for _ in range(2):
        page.get_by_role("button", name="Zoom in").click()
    page.reload()
    expect(page.locator("#range")).to_contain_text("1 Jun 2026 09:00:")
    start, end = page.evaluate("document.getElementById('gantt').layout.xaxis.range")
    assert end - start == pytest.approx(60 / 9, abs=0.1)


def test_tasks_are_named_apart_on_the_chart_and_one_for_the_whole_site_is_in_every_area(page, site):
    _, yard = (site.post("areas/", json={"name": name}).json()["id"] for name in ("Roof", "Yard"))
    window = {"start": "2026-06-01T09:00", "end": "2026-06-01T17:00"}
    site.post("tasks/", json={"name": "<b>Rails</b>", "activities": ["welding"], **window})
    inner = {"start": "2026-06-01T10:00", "end": "2026-06-01T16:00", "area": yard}
    site.post("tasks/", json={"name": "溶接" * 40, "activities": ["welding"], **inner})
    page.get_by_label("Go to a day").fill("2026-06-01")
    names = page.locator("#gantt .bartext")
    expect(names).to_have_text(["<b>Rails</b>: not observed"] * 2 + [re.compile("…: not observed")])
    _, outer, inner = (name.bounding_box() for name in names.all())
    assert inner["y"] + inner["height"] <= outer["y"]
    assert inner["width"] < page.locator("#gantt .nsewdrag").bounding_box()["width"] / 4


def test_work_outside_the_plan_is_framed_and_the_page_fetches_its_chart_once(page, site):
    site.finished(site.upload(WAV))
    window = {"start": "2026-06-01T13:00", "end": "2026-06-01T17:00"}
    site.post("tasks/", json={"name": "Slab", "activities": ["jackhammer"], **window})
    page.goto(site.pages + "activity/?label=jackhammer")
    expect(page.locator(BARS)).to_have_count(2)
    frames = page.locator("#gantt .shapelayer path[d*=Z]").bounding_box()
    bar = page.locator(BARS).first.bounding_box()
    assert 0 < bar["x"] - frames["x"] < 10 and 0 < bar["y"] - frames["y"] < 10
    page.mouse.move(bar["x"] + 20, bar["y"] + 8)
    expect(page.locator("#gantt .hoverlayer")).to_contain_text("Work outside the plan")
    fetched = page.evaluate("performance.getEntriesByType('resource').map((each) => each.name)")
    assert sum("/timeline/" in url for url in fetched) == 1
    page.get_by_label("Go to a day").fill("2026-06-09")
    expect(page.locator("#gantt .shapelayer path[d*=Z]")).to_have_count(0)


def test_an_upload_goes_on_after_its_connection_drops_and_after_a_reload(page, site, tmp_path):
    path, offsets = tmp_path / "day.wav", []
    path.write_bytes(sounds.wav(np.tile(sounds.site(), 14)))  # three chunks

    def flaky(route):
        if route.request.method == "PATCH":
            offsets.append(int(route.request.headers["upload-offset"]) // 2**23)
        is_down = len(offsets) == 2 or (offsets[-1:] == [2] and not reloaded)
        route.abort() if is_down and route.request.method == "PATCH" else route.continue_()

    def choose(start):
        page.get_by_role("button", name="Upload", exact=True).click()
        page.get_by_label("Files").set_input_files(path)
        page.locator("#upload").get_by_label("Recording started").fill(start)
        page.get_by_role("button", name="Upload and analyse").click()

    reloaded = False
    page.route("**/uploads/*/", flaky)
    page.on("dialog", lambda dialog: dialog.accept())
    choose("2026-06-01T09:00")
    until(lambda: page.wait_for_timeout(50) or 2 in offsets)
    page.reload()
    reloaded = True
    choose("2026-06-02T09:00")
    expect(page.locator("#totals")).to_contain_text("10 min 30 s")
    expect(page.locator("#totals")).to_contain_text("Tue 2 Jun 2026")
    assert offsets[:3] == [0, 1, 1] and set(offsets[3:]) == {2}
    assert site.get("uploads/").json()["count"] == 1


def test_the_page_says_when_the_portal_is_gone_and_catches_up_when_it_is_back(page, portal, site):
    recording = site.upload(sounds.wav(np.tile(sounds.site(), 12), format="FLAC"))
    portal.child("web").kill()
    expect(page.locator("#connection")).to_have_text("Not connected")
    expect(page.locator("#connection")).to_have_text("Live")
    site.finished(recording)
    expect(page.locator("#details")).to_contain_text("of 36")
    assert page.evaluate("window.neverReloaded")
