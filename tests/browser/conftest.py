import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests import sounds
from tests.running import HANG_S

expect.set_options(timeout=HANG_S * 1000)
NAMES = (
    os.environ.get("SITEPORTAL_TEST_BROWSER", ""),
    "chromium-headless-shell",  # which takes much less CPU
    "chromium",
    "chromium-browser",
    "google-chrome",
)


def chromium():
    return next(filter(None, map(shutil.which, NAMES)))


@pytest.fixture(scope="package")
def browser(tmp_path_factory):
    """Its microphone hears a jackhammer, and `site.test` is this machine."""
    microphone = tmp_path_factory.mktemp("microphone") / "heard.wav"
    microphone.write_bytes(sounds.wav(sounds.site()[6 * sounds.RATE : 14 * sounds.RATE]))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium(),
            args=[
                "--host-resolver-rules=MAP site.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--use-fake-ui-for-media-stream",
                "--use-fake-device-for-media-stream",
                f"--use-file-for-fake-audio-capture={microphone}",
            ],
        )


@pytest.fixture
def new_page(browser):
    """Pages that fail the test on a script's error or a breach of the content policy."""
    faults, contexts = [], []

    def new_page(**options):
        contexts.append(browser.new_context(timezone_id="America/Denver", **options))
        contexts[-1].set_default_timeout(HANG_S * 1000)
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        return page

    yield new_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def owners_page(new_page, portal):
    def owners_page(**options):
        page = new_page(**options)
        page.context.add_cookies(portal.browser_cookies())
        return page

    return owners_page
