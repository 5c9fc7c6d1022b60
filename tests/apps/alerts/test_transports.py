"""Email, webhooks, sirens and chat, each against a server."""

import json
import threading

import pytest
from standardwebhooks import Webhook

from apps.alerts import attempts
from apps.alerts.courier import Courier
from apps.alerts.models import Alert, Channel
from tests.running import free_port, until
from tests.standins import Receiver

HOSTILE = 'Gas "main"\r\nBcc: spy@example.com\u2028<!channel> @everyone 燃气'


def test_a_webhook_is_signed_keeps_its_id_and_hears_how_it_ends(pager, receiver, acme):
    secret = pager.channel("webhook", {"url": f"{receiver.url}/in"})["settings"]["secret"]
    receiver.script = [(503, {"Retry-After": 30})]
    alarm = pager.alarm(title=HOSTILE)
    pager.wait(29)
    assert pager.states() == ["failed", "queued"]
    pager.wait(1)
    pager.answer(alarm)
    pager.answer(alarm, "resolved")
    sent = [Webhook(secret).verify(each.body, dict(each.headers)) for each in receiver.requests]
    assert [each["type"][6:] for each in sent] == ["raised", "raised", "acknowledged", "resolved"]
    assert sent[0]["data"]["alert"]["title"] == HOSTILE
    ids = [each.headers["webhook-id"] for each in receiver.requests]
    assert ids[0] == ids[1] and len(set(ids)) == 3
    assert secret not in json.dumps(acme.get("channels/"))


def test_a_name_stays_text_in_mail_sms_and_chat(pager, mailbox, twilio, receiver, acme):
    pager.channel("email", mailbox.settings)
    pager.channel("chat", {"url": f"mmost://{receiver.url[7:]}/hooktoken"})
    pager.sms(twilio)
    alarm = pager.alarm(title=HOSTILE, place=HOSTILE, has_still=True, run=False)
    with acme.inside():
        still = Alert.objects.get(pk=alarm).file("still")
    still.write(b"a picture")
    pager.wait(0)
    ((to, mail),), line = mailbox.mails, " ".join(HOSTILE.split())
    assert to == ["supervisor@acme.example"] and mail["Bcc"] is None
    assert mail["Subject"].strip() == f"Tower: {line}" and line in twilio.messages[0]["body"]
    assert next(mail.iter_attachments()).get_content() == b"a picture"
    said = json.loads(receiver.requests[0].body)["text"]
    assert "燃气" in said and "@everyone" not in said and "<!channel>" not in said


def test_mail_is_tried_again_only_after_a_passing_refusal(pager, mailbox):
    pager.channel("email", mailbox.settings)
    mailbox.script = ["451 Try later"]
    pager.alarm()
    pager.wait(2)
    assert (
        pager.states() == ["failed", "accepted"] and "451 Try later" in pager.attempts()[0]["error"]
    )


def test_a_siren_sounds_until_every_alarm_is_acknowledged_or_its_time_is_up(pager, receiver):
    pager.relay(receiver)
    pager.alarm("loud_work")
    first, second = pager.alarm(), pager.alarm()
    pager.answer(first)
    assert receiver.paths == ["/on", "/on"]
    pager.answer(second)
    assert receiver.paths[2:] == ["/off"]
    pager.alarm()
    pager.wait(59)
    assert receiver.paths[3:] == ["/on"]
    pager.wait(1)
    pager.wait(60)
    pager.answer(pager.alarm())
    assert receiver.paths[3:] == ["/on", "/off", "/on", "/off"], "an old alarm does not hold it on"


def test_a_siren_is_turned_off_however_often_that_fails_but_not_during_a_new_alarm(pager, receiver):
    pager.relay(receiver)
    alarm = pager.alarm()
    receiver.script = [409, 500]
    pager.answer(alarm)
    pager.wait(2)
    alarm = pager.alarm()
    pager.wait(30)
    assert receiver.paths == ["/on", "/off", "/off", "/on"]
    stopping = threading.Event()
    stopping.set()
    pager.courier.run(stopping)
    assert receiver.paths[4:] == ["/off"], "and when the portal stops"


def test_a_relay_gets_the_login_that_it_asks_for(pager, receiver):
    urls = {f"{way}_url": f"{receiver.url}/{way}" for way in ("on", "off")}
    pager.channel("relay", urls | {"user": "admin", "password": "p@ss"})
    receiver.script = [(401, {"WWW-Authenticate": 'Digest realm="r", nonce="n", qop="auth"'})]
    pager.alarm()
    assert receiver.requests[1].headers["Authorization"].startswith('Digest username="admin"')


def test_a_siren_by_mqtt(pager, broker, acme):
    siren = pager.channel("mqtt", broker.settings)["id"]
    pager.answer(pager.alarm())
    until(lambda: broker.heard == ["ON", "OFF"])
    acme.patch(f"channels/{siren}/", settings={"password": "wrong"})
    pager.alarm()
    last = pager.attempts()[-1]
    assert last["is_last"] and last["error"] == "The broker refused: Not authorized."


def test_each_transport_has_a_test(pager, acme, twilio, mailbox, receiver, broker):
    made = [
        pager.sms(twilio),
        pager.channel("email", mailbox.settings),
        pager.channel("mqtt", broker.settings),
        pager.relay(receiver),
        pager.channel("chat", {"url": f"ntfy://{receiver.url[7:]}/site"}),
        pager.channel("webhook", {"url": f"{receiver.url}/hook"}),
    ]
    for channel in made:
        acme.owner.post(f"{acme.pages}settings/channels/{channel['id']}/test/")
    pager.wait(0)
    pager.wait(3)
    assert set(pager.states()) == {"accepted", "delivered"} and len(pager.states()) == 8
    assert mailbox.told == ["owner"] and "test" in twilio.texts(pager.PHONES["owner"])[0]
    assert sorted(receiver.paths) == ["/", "/hook", "/off", "/on"]
    until(lambda: broker.heard == ["ON", "OFF"])


@pytest.mark.parametrize("transport", ["webhook", "chat", "email", "mqtt"])
@pytest.mark.parametrize("fault", ["down", "drip", "nonsense"])
def test_a_service_that_is_down_slow_or_senseless_loses_nothing(
    pager, receiver, impatient, transport, fault
):
    port = free_port() if fault == "down" else receiver.server.server_port
    receiver.script, where = [fault], {"host": "127.0.0.1", "port": port, "security": "none"}
    settings = {
        "webhook": {"url": f"http://127.0.0.1:{port}"},
        "chat": {"url": f"gotify://127.0.0.1:{port}/token"},
        "email": where | {"sender": "a@example.com"},
        "mqtt": where | {"topic": "siren"},
    }
    pager.channel(transport, settings[transport])
    pager.alarm()
    tried, waiting = pager.attempts()
    assert tried["state"] == ("unknown" if fault == "drip" else "failed") or fault == "nonsense"
    assert tried["error"] and not tried["is_last"] and waiting["state"] == "queued"


def test_a_slow_transport_delays_no_other(pager, receiver, mailbox):
    pager.channel("webhook", {"url": receiver.url})
    pager.channel("email", mailbox.settings)
    receiver.script = ["hang"] * 12
    for _ in range(12):
        pager.alarm(run=False)
    until(lambda: pager.courier.tick() or pager.states().count("accepted") == 12)
    assert "delivered" not in pager.states() and "unknown" not in pager.states()


def test_what_a_dead_courier_had_claimed_is_sent_by_the_next(pager, receiver):
    pager.channel("webhook", {"url": receiver.url})
    pager.alarm(run=False)
    pager.courier._send = lambda due: [attempts.claim(each) for each in due]
    pager.wait(0)
    pager.courier = Courier()
    for seconds in (5, 2):
        pager.wait(seconds)
    assert pager.states() == ["unknown", "delivered"]


def test_the_address_policy_holds_when_saving_sending_and_redirected(
    pager, receiver, settings, acme
):
    closed = f"http://127.0.0.2:{free_port()}/"  # on loopback, and not granted
    for transport, its in [
        ("webhook", {"url": closed}),
        ("relay", {"on_url": receiver.url, "off_url": closed}),
        ("mqtt", {"host": "127.0.0.2", "topic": "a"}),
        ("email", {"host": "127.0.0.2", "sender": "a@example.com"}),
        ("chat", {"url": "gotify://127.0.0.2/token"}),
    ]:
        assert "may not connect" in pager.channel(transport, its, expect=400)["detail"]
    hook = pager.channel("webhook", {"url": receiver.url})["id"]
    chat = pager.channel("chat", {"url": f"gotify://{receiver.url[7:]}/token?redirect=yes"})["id"]
    receiver.script = [(307, {"Location": closed})] * 2
    pager.alarm()
    assert "redirects" in pager.attempts(channel=hook)[0]["error"]
    assert "127.0.0.2 is on this computer" in pager.attempts(channel=chat)[0]["error"]
    settings.ALLOWED_NETWORKS = []
    pager.alarm()
    assert len(receiver.requests) == 2 and pager.states() == ["failed"] * 4


@pytest.mark.parametrize(
    ("transport", "given", "cause"),
    [
        ("webhook", {"url": "ftp://example.com"}, "whole address"),
        ("webhook", {"url": "http://[::1"}, "whole address"),
        ("webhook", {"url": "http://192.168.0.9:99999"}, "whole address"),
        ("webhook", {"url": "http://192.168.0.9", "secret": "short"}, "whsec_"),
        ("webhook", {"url": ["a list"]}, "as text"),
        ("webhook", {"uri": "http://192.168.0.9"}, "no setting uri"),
        ("chat", {"url": "syslog://"}, "chat service"),
        ("chat", {"url": "discord://1/abc?template=/a/file"}, "templates"),
        ("mqtt", {"host": "mqtt://broker", "topic": "a"}, "name or number"),
        ("mqtt", {"host": "192.168.0.9", "topic": "a/#"}, "no # or +"),
        ("sms", {"account": "AC1", "token": "t", "number": "+15005550006"}, "account SID"),
    ],
)
def test_bad_settings_are_refused_with_the_cause(pager, transport, given, cause):
    assert cause in pager.channel(transport, given, expect=400)["detail"]


def test_a_secret_is_encrypted_never_shown_and_never_moves(pager, acme, mailbox):
    login = {"user": "portal", "password": "hunter2-hunter2"}
    channel = pager.channel("email", mailbox.settings | login)["id"]
    acme.patch(f"channels/{channel}/", settings={"password": "", "sender": "b@example.com"})
    acme.patch(f"channels/{channel}/", settings={"host": "192.168.0.9"}, expect=400)
    with acme.inside():
        stored = Channel.objects.get()
    assert stored.settings["password"] == login["password"] and "hunter2" not in stored.sealed
    page = acme.owner.get(f"{acme.pages}settings/channels/{channel}/").content.decode()
    assert "hunter2" not in page + json.dumps([acme.get("channels/"), acme.get("audit/")])


def test_a_chat_services_refusal_is_permanent_and_leaks_no_token(pager, caplog):
    with Receiver() as chat:
        pager.channel("chat", {"url": f"gotify://{chat.url[7:]}/s3cret"})
        chat.script = [401]
        pager.alarm()
    (only,) = pager.attempts()
    assert only["error"] == "It answered 401 Unauthorized." and "s3cret" not in caplog.text


def test_a_siren_that_may_still_sound_is_kept_and_is_tried_as_the_portal_stops(
    pager, receiver, acme
):
    siren, alarm = pager.relay(receiver)["id"], pager.alarm()
    receiver.script = [503]
    pager.answer(alarm)
    acme.call("delete", f"channels/{siren}/", 400)
    stopping = threading.Event()
    stopping.set()
    pager.courier.run(stopping)
    assert pager.states() == ["delivered", "failed", "delivered"]
    acme.call("delete", f"channels/{siren}/", 204)


def test_a_webhooks_secret_is_shown_once(pager, receiver, acme):
    form = {"name": "Hook", "url": receiver.url, "severities": ["danger"], "is_on": "on"}
    page = acme.owner.post(f"{acme.pages}settings/channels/new/webhook/", form, follow=True)
    assert b"whsec_" in page.content
    assert b"whsec_" not in acme.owner.get(page.redirect_chain[0][0]).content
