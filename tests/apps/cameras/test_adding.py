"""Against real servers, all started here, on loopback."""

import socket
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.cameras import connection, links, relay
from apps.cameras.models import Camera
from tests.cameras import PASSWORD, USER, MjpegServer, RtspServer
from tests.running import free_port

LOGIN = {"user": USER, "password": PASSWORD}


@pytest.fixture(scope="module")
def rtsp(tmp_path_factory, rendered):
    with RtspServer(tmp_path_factory.mktemp("rtsp"), gate=rendered("idle")) as server:
        yield server


@pytest.fixture(scope="module")
def mjpeg(rendered):
    with MjpegServer(rendered("idle")) as server:
        yield server


@pytest.fixture
def loopback(settings):
    settings.ALLOWED_NETWORKS = ["127.0.0.1/32"]


def refusal(acme, address, **login):
    return acme.post("cameras/", expect=400, name="Gate", address=address, **login)["detail"]


def test_a_camera_gives_a_picture_and_its_password_is_never_seen_again(acme, rtsp, loopback):
    camera = acme.post("cameras/", name="Gate", address=rtsp.url("gate"), **LOGIN)
    picture = acme.owner.get(f"{acme.api}cameras/{camera['id']}/picture/")
    assert picture.content.startswith(b"\xff\xd8") and camera["is_unwatched"]
    pages = [
        "live/",
        "settings/audit/",
        *(f"cameras/{camera['id']}/{p}" for p in ("", "settings/")),
    ]
    with acme.inside():
        shown = [str(camera), str(Camera.objects.values().get())]
    shown += [acme.owner.get(acme.pages + page).content.decode() for page in pages]
    assert not any(PASSWORD[:4] in text or quote(PASSWORD[:4]) in text for text in shown)


@pytest.mark.parametrize("written", [PASSWORD, quote(PASSWORD, safe="")])
def test_a_login_pasted_in_the_address_works_escaped_or_not(acme, mjpeg, loopback, written):
    address = mjpeg.url.replace("//", f"//{USER}:{written}@") + "/video"
    assert acme.post("cameras/", name="Gate", address=address)["host"] == mjpeg.url


def test_each_failure_names_its_cause_and_adds_nothing(acme, rtsp, mjpeg, loopback, caplog):
    assert "user name or password" in refusal(acme, rtsp.url("gate"), user=USER, password="n0pe#")
    assert "no stream at this path" in refusal(acme, rtsp.url("other"), **LOGIN)
    assert "refused the connection" in refusal(acme, f"rtsp://127.0.0.1:{free_port()}/")
    assert "not an MJPEG stream" in refusal(acme, mjpeg.url + "/page")
    assert "not an RTSP camera" in refusal(acme, mjpeg.url.replace("http", "rtsp"))
    for address in ("file:///x.mp4", "/x.mp4", "concat:a|b", "udp://127.0.0.1:1"):
        assert "Begin with rtsp://" in refusal(acme, address)
    assert acme.get("cameras/") == [] and "n0pe" not in caplog.text


def test_a_server_that_says_nothing_is_given_up_on(acme, loopback, monkeypatch):
    monkeypatch.setattr(connection, "TEST_WITHIN_S", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        assert "no picture in time" in refusal(acme, f"rtsp://127.0.0.1:{mute.getsockname()[1]}")


def test_a_refused_form_does_not_show_the_password(acme, mjpeg, loopback):
    for address in (mjpeg.url.replace("//", "//u:s3cret@"), mjpeg.url + "/v?pwd=s3cret"):
        form = {"name": "Gate", "address": address, "password": "s3cret"}
        page = acme.owner.post(acme.pages + "cameras/new/", form).content.decode()
        assert "user name or password" in page and "s3cret" not in page


def test_loopback_is_closed_unless_it_is_allowed(acme, mjpeg):
    mjpeg.asked.clear()
    assert "this computer itself" in refusal(acme, mjpeg.url + "/video", **LOGIN)
    assert mjpeg.asked == []


def test_a_proxy_in_the_environment_is_not_used(acme, mjpeg, loopback, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.delenv("no_proxy", raising=False)
    acme.post("cameras/", name="Gate", address=mjpeg.url + "/video", **LOGIN)


def test_an_at_sign_in_a_query_is_not_the_end_of_a_login():
    address = "http://cam:88/stream.cgi?usr=admin&pwd=Admin@Site2024"
    (link,) = links.readings(address)
    assert (link.host, link.user, link.path[-14:]) == ("cam", "", "Admin@Site2024")
    assert links.without_secrets(address) == "http://cam:88"


def test_a_redirect_is_not_followed(acme, mjpeg, loopback):
    mjpeg.elsewhere = mjpeg.url + "/elsewhere"
    assert "redirects" in refusal(acme, mjpeg.url + "/moved")
    assert "/elsewhere" not in mjpeg.asked


def test_a_new_address_does_not_get_the_old_password(acme, mjpeg, loopback):
    address = mjpeg.url + "/video"
    path = f"cameras/{acme.post('cameras/', name='Gate', address=address, **LOGIN)['id']}/"
    assert "password" in acme.patch(path, expect=400, address=address)["detail"]
    assert acme.patch(path, password=PASSWORD, name="Yard")["name"] == "Yard"


@given(st.lists(st.integers(0, 40)), st.sampled_from(["Location:", "LOCATION:", "Lo\rcation\r:"]))
def test_no_way_of_splitting_a_reply_lets_a_location_through(cuts, header):
    reply = f"RTSP/1.0 302 Go\r\n{header} rtsp://x\r\n".encode()
    edges, tail, passed = [0, *sorted(cuts), None], b"", b""
    for start, end in zip(edges, edges[1:], strict=False):  # noqa: RUF007
        data, tail = relay.without_location(tail, reply[start:end])
        passed += data
    assert passed == reply.replace(b": rtsp", b"_ rtsp")


@given(st.text(min_size=1, max_size=8))
def test_any_password_is_stored_whole_and_escaped_once(password):
    link = links.unsealed(links.readings("rtsp://cam/a b?c=1", "u", password)[0].sealed())
    assert link.through(9) == f"rtsp://u:{quote(password, safe='')}@127.0.0.1:9/a%20b?c=1"
