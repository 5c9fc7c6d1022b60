import numpy as np
import pytest
from playwright.sync_api import expect

from ml.media import clips
from ml.spans import Span
from tests import sounds, teaching, walls
from tests.running import until


def add(page, paths, label=None):
    page.get_by_role("button", name="Add examples").click()
    page.get_by_label("Files").set_input_files(paths)
    if label is not None:
        page.get_by_label("What is in all of them?").fill(label)
    page.get_by_role("button", name="Add", exact=True).click()


@pytest.mark.slow
def test_a_new_sound_is_taught_compared_and_promoted(owners_page, site, tmp_path):
    """Twenty labelled clips: most as they are uploaded, and two in the editor."""
    paths = [tmp_path / f"{number}.wav" for number in range(20)]
    for number, path in enumerate(paths):
        path.write_bytes(teaching.whistle(number))
    page = owners_page()
    page.goto(site.pages + "teach/")
    page.get_by_role("link", name="Teach: Sound").click()
    add(page, paths[:4], "Whistle")
    expect(page.locator("#teaching")).to_contain_text("It needs 4 more examples of “whistle”")
    add(page, paths[4:18], "Whistle")
    for number, path in enumerate(
        quiet := [tmp_path / f"quiet-{number}.wav" for number in range(8)]
    ):
        path.write_bytes(sounds.wav(sounds.site([Span("background", 0, 1.5)], 1.5, number)))
    add(page, quiet, "Nothing")
    add(page, paths[18:], "")
    page.get_by_role("link", name="Review 2 waiting").click()

    expect(page.locator("#position")).to_contain_text("0:01.5")
    page.get_by_role("button", name="Whistle").click()
    page.keyboard.press("w")
    expect(page.locator("#tags")).to_contain_text("Whistle")
    page.keyboard.press("d")
    expect(page.get_by_role("heading", name="19.wav")).to_be_visible()
    expect(page.locator("#position")).to_contain_text("0:01.5")
    for key in ("i", "ArrowRight", "o", "u", "i", "ArrowRight", "ArrowRight", "o"):
        page.keyboard.press(key)
    expect(page.locator("#said")).to_have_text("Saved.")
    page.reload()
    expect(page.locator(".mark[data-label=whistle]")).to_have_attribute(
        "aria-label", "Whistle, 0:00.5 to 0:01.5"
    )
    page.keyboard.press("d")

    page.get_by_role("button", name="Train").click()
    expect(page.locator("#teaching")).to_contain_text("left.")
    page.get_by_role("link", name="Compare old and new").click()
    expect(page.get_by_role("row", name="Whistle").first).to_contain_text(
        "Finds 5 of 5, with no false alarms"
    )
    page.get_by_role("button", name="Promote").click()

    assert "whistle" in heard(site, teaching.whistle(99, 4))
    assert set(heard(site, sounds.wav(sounds.site()))) == {"jackhammer", "reversing_beeper"}
    page.get_by_role("button", name="Roll back").click()
    expect(page.get_by_text("The earlier model is in use again")).to_be_visible()
    assert "whistle" not in heard(site, teaching.whistle(99, 4))


def heard(site, content):
    site.finished(recording := site.upload(content))
    return [label for label, *_ in site.spans(recording)]


def test_a_box_inside_another_can_be_clicked_and_its_name_read(owners_page, site):
    site.upload(walls.photo(), "a.jpg", None, "teaching-uploads", sense="excavation")
    (example,) = until(
        lambda: [e for e in site.get("examples/").json()["results"] if e["is_ready"]]
    )
    boxes = {"cabin": [0.2, 0.2, 0.4, 0.5], "excavator": [0.2, 0.2, 0.9, 0.9]}
    marks = [{"label": label, "frame": 0, "box": box} for label, box in boxes.items()]
    site.patch(f"examples/{example['id']}/", json={"marks": marks}).raise_for_status()
    page = owners_page()
    page.goto(f"{site.pages}examples/{example['id']}/")
    for label in ("excavator", "cabin"):
        page.locator(f".mark[data-label={label}]").click()
        expect(page.locator("#said")).to_contain_text(label.title())
    first, second = (name.bounding_box() for name in page.locator(".mark span").all())
    assert abs(first["y"] - second["y"]) > first["height"] - 1 or (
        abs(first["x"] - second["x"]) > first["width"] - 1
    )


def test_a_box_is_drawn_and_carried_through_a_clip(owners_page, site, tmp_path):
    thing = (
        np.random.default_rng(0)
        .integers(255, size=(4, 4, 3), dtype=np.uint8)
        .repeat(12, 0)
        .repeat(12, 1)
    )
    frames = np.full((3, 240, 320, 3), 120, np.uint8)
    for number, frame in enumerate(frames):
        frame[96:144, 32 + 48 * number :][:, :48] = thing
    clips.write(tmp_path / "a.mp4", zip((0, 0.5, 1), frames, strict=True))
    page = owners_page()
    page.goto(site.pages + "teach/excavation/")
    add(page, tmp_path / "a.mp4")
    until(lambda: any(each["is_ready"] for each in site.get("examples/").json()["results"]))
    page.get_by_role("link", name="Review 1 waiting").click()
    page.get_by_role("button", name="Breaker").click()
    page.keyboard.press("e")
    page.locator("#canvas img").evaluate("picture => picture.decode()")
    area = page.locator("#canvas").bounding_box()
    page.mouse.move(area["x"] + 0.1 * area["width"], area["y"] + 0.4 * area["height"])
    page.mouse.down()
    page.mouse.move(area["x"] + 0.25 * area["width"], area["y"] + 0.6 * area["height"])
    page.mouse.up()
    page.keyboard.press("c")
    until(lambda: len(site.get("examples/").json()["results"][0]["marks"] or ()) == 3)
    for _ in frames:
        page.locator("#canvas img").evaluate("picture => picture.decode()")
        page.keyboard.press("Enter")
    expect(page.get_by_role("row", name="Breaker")).to_contain_text(
        "11 more pictures, from another day"
    )
    marks = site.get("examples/").json()["results"][0]["marks"]
    assert [mark["box"][0] for mark in marks] == pytest.approx([0.1, 0.25, 0.4], abs=0.02)
