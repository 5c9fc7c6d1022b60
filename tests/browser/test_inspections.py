"""An inspector's day in Chromium, against the real portal."""

import pytest
from playwright.sync_api import expect

from tests import walls
from tests.running import until


def test_from_a_method_through_upload_marking_and_signing_to_the_pdf(owners_page, site, tmp_path):
    page = owners_page(viewport={"width": 1440, "height": 1000})
    page.goto(site.pages + "inspections/")
    page.get_by_role("link", name="Start from plastering").click()
    page.get_by_role("button", name="Remove the step").nth(3).click()
    page.get_by_role("button", name="Add a step").click()
    page.keyboard.type("Beading")
    page.get_by_label("Optional").last.check()
    page.get_by_role("button", name="Move up").last.click()
    page.get_by_role("button", name="Save the method").click()
    expect(page.locator("ol li").nth(4)).to_have_text("Beading Optional")
    page.get_by_role("link", name="Register").click()
    page.get_by_role("link", name="Import elements").click()
    table = {"name": "walls.csv", "mimeType": "text/csv", "buffer": b"Wall;Area\nW1;Roof\nW2;Roof"}
    page.get_by_label("Table").set_input_files(table)
    page.get_by_role("button", name="Import").click()

    other = owners_page(viewport={"width": 390, "height": 844})
    other.goto(site.pages + "inspections/")
    other.evaluate("window.neverReloaded = true")
    row = other.locator("tr", has_text="W1")
    expect(row).to_contain_text("Not started")

    page.get_by_role("link", name="W1").click()
    walls.video(tmp_path / "VID_20260601_090000.mp4")
    page.get_by_role("button", name="Upload", exact=True).click()
    page.get_by_label("Files").set_input_files(tmp_path / "VID_20260601_090000.mp4")
    page.get_by_role("button", name="Upload and analyse").click()
    expect(page.locator("#verdict")).to_contain_text("nobody was in view")
    expect(row).to_contain_text("Inconclusive")
    for key in "1", "2", "4", "3":
        for each in (key, "ArrowRight", "ArrowRight"):
            page.keyboard.press(each)
    page.keyboard.press("3")
    expect(page.locator("#marks li")).to_have_count(4)
    for number, label in ((2, "Screeding"), (3, "Coat application")):
        page.locator("#marks a").nth(number).click()
        page.get_by_label("Which step it is").select_option(label=label)
        expect(page.locator("#marks li").nth(number)).to_contain_text(label)
    expect(page.locator("#verdict")).to_contain_text("Pass")
    expect(row).to_contain_text("Pass")
    page.locator(".bar").nth(1).click()
    until(lambda: page.locator("video").evaluate("v => v.currentTime") == pytest.approx(2, abs=0.1))

    page.get_by_role("link", name="Decide").click()
    page.get_by_role("button", name="Save the decision").click()
    other.get_by_label("Tick W1").check()
    assert other.evaluate("window.neverReloaded")
    other.get_by_role("button", name="Sign the ticked").click()
    site.post(
        "elements/", json={"name": "W3", "method": site.get("methods/").json()["results"][0]["id"]}
    )
    expect(other.locator("#register")).to_contain_text("W3")  # under the open question
    other.get_by_role("dialog").get_by_role("button", name="Sign the ticked").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="PDF: INS-0001").click()
    pdf = download.value.path().read_bytes()
    assert "Mon 1 Jun 2026, 09:00:02 BST to 09:00:04" in walls.text_of(pdf)

    page.goto(site.pages + "reports/check/")
    for content, answer in ((pdf, "It matches"), (walls.with_a_byte_changed(pdf), "not match")):
        file = {"name": "a.pdf", "mimeType": "application/pdf", "buffer": content}
        page.get_by_label("The PDF").set_input_files(file)
        page.get_by_role("button", name="Check it").click()
        expect(page.locator("main")).to_contain_text(answer)
    assert site.post("reports/check/", content=pdf).json()["report"]["code"] == "INS-0001"
