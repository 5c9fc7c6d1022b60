import pytest
from asgiref.sync import async_to_sync, sync_to_async
from channels.testing import WebsocketCommunicator
from django.db import transaction

from apps.live import consumer, events
from apps.live.models import Event
from siteportal import asgi

# The thread that follows events has a connection of its own.
pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def _no_pulse_between_events(monkeypatch):
    monkeypatch.setattr(consumer, "PULSE_S", 1e9)


def publish(tenant, count=1):
    with tenant.inside():
        for _ in range(count):
            events.publish(tenant.project, "spans")


async def connect(tenant, client, after):
    if isinstance(client, str):
        headers = [(b"authorization", f"Bearer {client}".encode())]
    else:
        cookie = f"sessionid={client.cookies['sessionid'].value}".encode()
        headers = [(b"cookie", cookie), (b"origin", b"http://localhost"), (b"host", b"localhost")]
    socket = WebsocketCommunicator(
        asgi.application, f"{tenant.pages}events/?after={after}", headers
    )
    assert (await socket.connect(10))[0]
    return socket


def test_each_project_counts_for_itself_and_a_rollback_leaves_no_gap(acme, rival):
    publish(acme)
    publish(rival, 3)
    with transaction.atomic():
        publish(acme)
        transaction.set_rollback(True)
    publish(acme)
    assert [event["number"] for event in acme.get("events/")] == [1, 2]


def test_a_socket_replays_what_it_missed_then_goes_on_live(acme, rival):
    publish(acme, 4)

    @async_to_sync
    async def listen():
        socket = await connect(acme, acme.owner, after=2)
        heard = [await socket.receive_json_from(5) for _ in range(2)]
        await sync_to_async(publish)(rival, 9)
        await sync_to_async(publish)(acme)
        heard.append(await socket.receive_json_from(5))
        assert await socket.receive_nothing(0.3)
        await socket.disconnect()
        return [message["number"] for message in heard]

    assert listen() == [3, 4, 5]


@pytest.mark.parametrize("after", [0, 99])
def test_a_socket_that_cannot_be_brought_up_to_date_is_told_to_start_afresh(acme, after):
    publish(acme, 3)
    with acme.inside():
        Event.objects.filter(number=1).delete()

    @async_to_sync
    async def listen():
        socket = await connect(acme, acme.owner, after)
        message = await socket.receive_json_from(5)
        await socket.disconnect()
        return message

    assert listen() == {"number": 3, "kind": "reset", "data": {}}


@pytest.mark.parametrize("how", ["removed", "logged out", "new password", "token revoked"])
def test_a_socket_closes_when_its_owner_may_no_longer_listen(acme, monkeypatch, how):
    monkeypatch.setattr(consumer, "PULSE_S", 0.05)
    viewer, person = acme.person("viewer"), acme.get("people/")[0]["id"]
    token = viewer.post("/api/v1/me/tokens/", {"name": "Script"}, "application/json").json()
    end = {
        "removed": lambda: acme.call("delete", f"people/{person}/"),
        "logged out": viewer.logout,
        "new password": lambda: (viewer.user.set_password("another"), viewer.user.save()),
        "token revoked": lambda: viewer.delete(f"/api/v1/me/tokens/{token['id']}/"),
    }[how]

    @async_to_sync
    async def listen():
        socket = await connect(acme, token["secret"] if "token" in how else viewer, after=0)
        assert await socket.receive_json_from(5) == {"kind": "pulse"}
        await sync_to_async(end)()
        for _ in range(20):
            if (message := await socket.receive_output(5))["type"] == "websocket.close":
                break
        await socket.disconnect()
        return message.get("code")

    assert listen() == consumer.FORBIDDEN
