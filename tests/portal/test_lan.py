"""`--lan`, on loopback, under a name that is not localhost."""

import socket
import ssl

import pytest
from click import ClickException

from siteportal import address, certificates
from tests.running import Portal, free_port


def fetch(port, name, authority, path="/healthz"):
    context = ssl.create_default_context(cafile=authority)
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    with context.wrap_socket(
        socket.create_connection(("127.0.0.1", port)), server_hostname=name
    ) as tls:
        tls.sendall(f"GET {path} HTTP/1.0\r\nHost: {name}:{port}\r\n\r\n".encode())
        return tls.makefile("rb").read()


def on_lan(folder, *options):
    port = free_port()
    lan = ["--lan", "--bind", "127.0.0.1", "--public-url", f"https://site.test:{port}"]
    return Portal(folder, *lan, *options, port=port, env={})


def test_it_makes_a_certificate_that_a_phone_can_fetch_and_trust(tmp_path):
    with on_lan(tmp_path) as portal:
        authority = tmp_path / "data/tls/authority.crt"
        assert f"https://site.test:{portal.port}/setup/" in portal.output()
        page = fetch(portal.port, "site.test", authority, "/connect/")
        assert b"QR code" in page and f"https://site.test:{portal.port}/connect/".encode() in page
        assert b"; Secure" in page
        served = fetch(portal.port, "site.test", authority, "/connect/siteportal.crt")
        assert served.endswith(ssl.PEM_cert_to_DER_cert(authority.read_text()))
        with pytest.raises(ssl.SSLCertVerificationError):
            fetch(portal.port, "other.test", authority)


@pytest.mark.slow
def test_it_serves_the_operators_certificate(tmp_path):
    certificate, authority = certificates.issue(tmp_path / "theirs", ["site.test"])
    with on_lan(tmp_path, "--cert", certificate) as portal:
        assert b"operator" in fetch(portal.port, "site.test", authority, "/connect/")


def test_phones_need_not_trust_it_again_when_its_address_changes(tmp_path):
    def authority(*hosts):
        return certificates.issue(tmp_path, hosts)[1].read_text()

    assert authority("192.168.1.5", "localhost") == authority("10.0.0.7", "localhost")
    assert authority("10.0.0.7", "localhost") != authority("site.test", "localhost")


@pytest.mark.parametrize("url", ["http://site.test", "site.test", "https://a/b", "https://a:port"])
def test_a_public_url_that_cannot_work_is_refused(url):
    with pytest.raises(ClickException, match="must look like"):
        address.choose(True, None, url, "127.0.0.1")
