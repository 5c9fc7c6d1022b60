import re

from playwright.sync_api import expect

from tests.running import until

AT = """([x, y]) => {
  const { layout: { xaxis, yaxis }, clientWidth } = document.getElementById("plan");
  const scale = clientWidth / (xaxis.range[1] - xaxis.range[0]);
  return { x: (x - xaxis.range[0]) * scale, y: (yaxis.range[1] - y) * scale };
}"""


def test_upload_a_folder_see_the_map_arrive_open_a_pin_and_flag_it(owners_page, site, room):
    page = owners_page()
    page.goto(site.pages + "scans/")
    page.get_by_role("button", name="Upload a scan").click()
    page.get_by_label("Or a folder").set_input_files(room.folder)
    page.get_by_role("button", name="Upload and analyse").click()
    page.get_by_role("link", name=room.folder.name).click()
    page.wait_for_url("**/scans/*/")
    page.evaluate("window.neverReloaded = true")
    expect(page.locator("#viewer")).to_have_attribute("data-drawn", "orbit")
    expect(page.locator("#orbit")).to_contain_text("Hammer")
    expect(page.locator("#pins a")).to_have_count(3)
    page.locator("#orbit .annotation-text-g", has_text="Hammer").click()
    for name in ("Its best photo", "Its heat map"):
        until(lambda name=name: page.get_by_alt_text(name).evaluate("image => image.naturalWidth"))

    def click(*places):
        for place in places:
            page.locator("#plan").click(position=page.evaluate(AT, place), force=True)

    x, y, _ = next(p for p in site.get("pins/").json()["results"] if p["label"] == "hammer")[
        "plan_m"
    ]
    page.get_by_role("button", name="Draw a walkway").click()
    expect(page.locator("#viewer")).to_have_attribute("data-drawn", "plan")
    click([x - 0.2, y - 0.2], [x + 0.2, y - 0.2], [x, y + 0.2])
    page.get_by_role("button", name="Save the walkway").click()
    expect(page.locator("#panel")).to_contain_text("Possible trip hazard")
    page.get_by_role("button", name="It is cleared").click()
    expect(page.locator("#pins a", has_text="Hammer")).to_contain_text("Cleared")

    page.get_by_role("button", name="Measure").click()
    click([-1.5, 0], [1.5, 0])
    expect(page.locator("#said")).to_contain_text(re.compile(r"^(2\.9[89]|3\.0[012]) m"))
    assert page.evaluate("window.neverReloaded")
