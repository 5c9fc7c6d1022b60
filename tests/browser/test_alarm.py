"""An alarm in real browsers."""

from playwright.sync_api import expect

from tests.cameras import PASSWORD, TRENCH, USER, RtspServer, allow_loopback
from tests.running import until

# What the page does with sound and notifications, where a test can see it.
SPY = """
window.sounding = 0;
window.notified = [];
const { start, stop } = AudioBufferSourceNode.prototype;
AudioBufferSourceNode.prototype.start = function () { sounding += this.loop; start.call(this); };
AudioBufferSourceNode.prototype.stop = function () { sounding -= 1; stop.call(this); };
window.Notification = class {
  static permission = "granted";
  static async requestPermission() {}
  constructor(title) { notified.push((this.title = title)); }
  close() { notified.splice(notified.indexOf(this.title), 1); }
};
"""


def test_from_alarm_to_evidence_to_acknowledgement_in_two_taps(
    owners_page, portal, site, rendered, tmp_path
):
    phone = owners_page(viewport={"width": 390, "height": 740}, has_touch=True, is_mobile=True)
    desk = owners_page()
    desk.add_init_script(SPY)
    phone.goto(site.pages)
    with portal.new_project(name="Another site") as other:
        desk.goto(other.pages)
        desk.locator("#alarm-sound").click()
        until(lambda: site.get("reach/").json()["people"][0]["browser"] == "armed")

    allow_loopback(site)
    with RtspServer(tmp_path, gate=rendered("dig")) as server:
        login = {"address": server.url("gate"), "user": USER, "password": PASSWORD}
        made = site.post("cameras/", json={"name": "Gate", **login}).raise_for_status()
        site.post(
            "zones/", json={"camera": made.json()["id"], "name": "Gas main", "outline": TRENCH}
        )
        expect(phone.locator("#banner[data-ringing]")).to_contain_text("Digging in Gas main")
        until(lambda: site.get("alerts/").json()["results"][0]["still"])
        site.patch(f"cameras/{made.json()['id']}/", json={"is_paused": True}).raise_for_status()

    expect(desk.locator("#banner")).to_contain_text("Site, Gate")
    assert desk.evaluate("[sounding, notified]") == [1, ["Digging in Gas main"]]
    desk.reload()
    expect(desk.locator("#alarm-sound")).to_have_text("Sound on")
    assert desk.evaluate("sounding") == 1

    phone.locator("#banner a").tap()
    button = phone.get_by_role("button", name="Acknowledge")
    for seen in (phone.locator("#still"), button):
        expect(seen).to_be_in_viewport(ratio=1)
    phone.wait_for_function("() => document.getElementById('still').naturalWidth")
    button.tap()
    expect(phone.locator("#banner")).to_be_hidden()
    expect(desk.locator("#banner")).to_be_hidden()
    assert desk.evaluate("[sounding, notified]") == [0, []]


def test_an_alarm_that_came_while_the_line_was_down_sounds_and_is_answered_from_the_inbox(
    owners_page, portal, site
):
    page, lines = owners_page(), {"is_cut": False, "open": []}

    def route(line):
        if lines["is_cut"]:
            return line.close()
        lines["open"].append(line)
        return line.connect_to_server()

    page.add_init_script(SPY)
    page.route_web_socket("**/events/**", route)
    page.goto(f"{site.pages}alerts/")
    expect(page.locator("#connection")).to_have_text("Live")
    lines["is_cut"] = True
    lines["open"][0].close()
    expect(page.locator("#connection")).to_have_text("Not connected")
    drill = site.post("alerts/drill/", json={}).json()["id"]
    lines["is_cut"] = False
    page.get_by_label("Tick all").check()
    assert page.evaluate("sounding") == 1
    page.get_by_placeholder("Why").fill("Heard it")
    page.get_by_role("button", name="Resolve").click()
    expect(page.get_by_text("1 alert resolved.")).to_be_visible()
    assert site.get(f"alerts/{drill}/").json()["note"] == "Heard it"
