import time

import httpx
import numpy as np
from playwright.sync_api import expect

from tests import wrists


def test_enrol_upload_and_see_a_streamed_fall_arrive(owners_page, site, tmp_path):
    site.post("areas/", json={"name": "Level 2"})
    page = owners_page()
    page.goto(site.pages + "wearers/")
    page.get_by_role("button", name="Enrol a wearer").click()
    page.get_by_label("Name", exact=True).fill("First wearer")
    page.get_by_label("Crew").fill("Dry liners")
    page.get_by_label("Area").select_option(label="Level 2")
    page.get_by_role("button", name="Enrol them").click()

    (tmp_path / "day.csv").write_bytes(wrists.csv(wrists.rows()))
    page.get_by_role("button", name="Upload").click()
    page.get_by_label("Files").set_input_files(tmp_path / "day.csv")
    page.get_by_label("Whose is it?").select_option(index=1)
    page.get_by_role("dialog").get_by_role("button", name="Upload").click()
    page.get_by_role("link", name="day.csv").click()
    expect(page.get_by_role("row", name="Accelerometer")).to_contain_text("50.0 Hz")
    page.get_by_label("Recording started").fill("2026-06-01T09:00")
    page.get_by_role("button", name="Analyse").click()
    page.get_by_role("link", name="Show on the chart").click()
    expect(page.locator("#gantt")).to_contain_text("Overhead")

    page.goto(site.pages + "wearers/")
    page.locator("#wearers a").click()
    page.get_by_role("button", name="Connect a device").click()
    address = page.locator(".secret code").first.inner_text()
    page.goto(site.pages + "wearers/")
    page.evaluate("window.neverReloaded = true")
    for part in np.split(wrists.rows(wrists.FALL, start=time.time() - 35), 7):
        httpx.post(address, json=wrists.sensor_logger(part), trust_env=False).raise_for_status()
    expect(page.get_by_role("alert")).to_contain_text("Possible fall · First wearer, Level 2")
    expect(page.locator("#wearers")).to_contain_text("Falls watched")
    assert page.evaluate("window.neverReloaded")
