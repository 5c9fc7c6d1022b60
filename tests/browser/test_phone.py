"""From an empty portal on HTTPS to a phone whose microphone raises an alarm."""

import email
import email.policy
import re

from aiosmtpd.controller import Controller
from playwright.sync_api import expect

from tests.running import EMAIL, PASSWORD, Portal, free_port, until

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "ignore_https_errors": True}


class Mailbox(list):
    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


def test_a_phone_hears_loud_work_and_an_invited_supervisor_is_alarmed(new_page, tmp_path, request):
    mailbox, port = Mailbox(), free_port()
    smtp = Controller(mailbox, hostname="127.0.0.1", port=free_port())
    smtp.start()
    request.addfinalizer(smtp.stop)
    url, env = (
        f"https://site.test:{port}",
        {"SITEPORTAL_EMAIL_URL": f"smtp://127.0.0.1:{smtp.port}"},
    )
    with Portal(
        tmp_path, "--lan", "--bind", "127.0.0.1", "--public-url", url, port=port, env=env
    ) as portal:
        owner = new_page(ignore_https_errors=True)
        owner.goto(re.search(r"\S+/setup/\S+", portal.output())[0])
        for label, text in {"Your company": "Acme", "Email": EMAIL, "Password": PASSWORD}.items():
            owner.get_by_label(label).fill(text)
        owner.get_by_role("button", name="Create my account").click()
        owner.get_by_role("link", name="New project").click()
        owner.get_by_label("Name").fill("Tower")
        expect(owner.get_by_label("Time zone")).to_have_value("America/Denver")
        owner.get_by_role("button", name="Create").click()

        owner.get_by_role("link", name="Settings").click()
        expect(owner.get_by_label("Monday start")).to_have_value("08:00")
        for field in owner.locator(".hours input").all():
            field.fill("")
        owner.get_by_role("button", name="Save").click()
        owner.get_by_role("link", name="People").click()
        owner.get_by_label("Email").fill("supervisor@example.com")
        owner.get_by_label("Supervisor").check()
        owner.get_by_role("button", name="Invite").click()

        supervisor = new_page(**PHONE)
        supervisor.goto(re.search(rf"{url}\S+", until(lambda: mailbox)[0].get_content())[0])
        supervisor.get_by_label("Password").fill(PASSWORD)
        supervisor.get_by_role("button", name="Create my account").click()
        expect(supervisor.locator("#connection")).to_have_text("Live")
        supervisor.locator("#alarm-sound").click()
        expect(supervisor.locator("#alarm-sound")).to_have_text("Sound on")

        owner.get_by_role("link", name="Live").click()
        owner.get_by_role("button", name="Add a microphone").click()
        owner.get_by_label("Name").fill("Gate phone")
        owner.get_by_role("button", name="Add it").click()
        expect(owner.get_by_alt_text("QR code")).to_be_visible()
        microphone = new_page(**PHONE)  # it is not logged in
        microphone.goto(url + owner.get_by_role("link", name="Listen with").get_attribute("href"))
        microphone.get_by_role("button", name="Start listening").click()
        owner.get_by_role("link", name="Done").click()
        expect(owner.locator("#wall")).to_contain_text("Jackhammer")

        supervisor.locator("#banner[data-ringing] a").click()
        expect(supervisor.locator("#alert")).to_contain_text("heard by Gate phone")
        expect(owner.locator("#banner")).to_be_visible()
        supervisor.get_by_role("button", name="Acknowledge").click()
        expect(owner.locator("#banner")).to_be_hidden()

        owner.get_by_role("link", name="Set up").click()
        owner.get_by_role("button", name="Revoke").click()
        owner.locator("#confirm").get_by_role("button", name="Revoke").click()
        expect(microphone.locator("#state")).to_contain_text("no longer works")
    assert "Traceback" not in portal.output()
