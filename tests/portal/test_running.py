"""The real processes, and what happens to them."""

import re
import socket
import subprocess

import httpx
import numpy as np
import psutil
import pytest

from tests import sounds
from tests.running import COMMAND, Portal, free_port, until

LONG = sounds.wav(np.tile(sounds.site(), 16), format="FLAC")  # 12 minutes


def gone(processes):
    return all(not p.is_running() or p.status() == psutil.STATUS_ZOMBIE for p in processes)


def under_way(site):
    recording = site.upload(LONG)
    until(lambda: site.job(recording)["progress"] > 0)
    return recording


def test_after_kill_9_of_its_worker_a_job_finishes_once_with_no_doubled_spans(portal, site):
    undisturbed = site.upload(LONG)
    site.finished(undisturbed)
    worker = portal.child("analysis")
    recording = under_way(site)
    worker.kill()
    assert site.job(recording)["progress"] < 1 and site.spans(recording)
    job = site.finished(recording)
    assert (job["state"], job["attempts"]) == ("done", 2)
    assert site.spans(recording) == site.spans(undisturbed)
    assert len(site.spans(recording)) == 48


@pytest.mark.slow
def test_sigterm_in_mid_job_leaves_no_process_and_the_next_start_finishes_the_job(tmp_path):
    with Portal(tmp_path) as first, first.new_project() as site:
        recording, children = under_way(site), first.children()
        first.process.terminate()
        assert first.process.wait(30) == 0
        assert len(children) == 6 and gone(children)
        assert "Traceback" not in first.output()
        with Portal(tmp_path, port=first.port, env={}) as second:
            job = site.finished(recording)
            assert (job["state"], job["attempts"]) == ("done", 1)  # a clean stop is no failed try
            assert len(site.spans(recording)) == 48
            children = second.children()
            second.process.kill()
            until(lambda: gone(children))


@pytest.mark.slow
def test_a_first_start_has_no_account_but_a_link_and_a_key_of_its_own(portal, tmp_path):
    with Portal(tmp_path, env={}) as fresh:
        link = re.search(r"http://\S+/setup/\S+", fresh.output())[0]
        assert "Create the owner" in httpx.get(link, trust_env=False).text
    key = tmp_path / "data" / "secret-key"
    assert key.read_text() != (portal.folder / "data" / "secret-key").read_text()
    assert key.stat().st_mode & 0o077 == 0


def test_a_start_that_cannot_work_says_why(portal, tmp_path):
    for folder, port, cause in [
        (portal.folder / "data", free_port(), "already running"),
        (tmp_path, portal.port, "Try --port"),
    ]:
        command = [COMMAND, "up", "--data-dir", folder, "--port", str(port)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
        assert done.returncode == 1 and cause in done.stderr


@pytest.mark.parametrize("is_chunked", [False, True])
def test_an_oversized_body_is_refused_before_it_has_all_been_sent(portal, is_chunked):
    framing = b"Transfer-Encoding: chunked" if is_chunked else b"Content-Length: 1000000000"
    with socket.create_connection(("127.0.0.1", portal.port), 30) as client:
        client.sendall(b"POST /accounts/login/ HTTP/1.1\r\nHost: localhost\r\n%s\r\n\r\n" % framing)
        if is_chunked:
            client.sendall(b"40000000\r\n" + bytes(9 * 2**20))
        assert client.recv(100).startswith(b"HTTP/1.1 413")
    assert httpx.get(portal.url + "/healthz", trust_env=False).status_code == 200


def test_an_upload_resumes_after_a_connection_drops_in_mid_chunk(portal, site):
    content = np.random.default_rng(0).bytes(20 * 2**20)
    upload = site.post("uploads/", json={"name": "a.bin", "size": len(content)}).json()
    upload = site.send_chunk(upload, content[: upload["chunk_size"]])

    def dropping():
        yield b"x" * 2**20
        raise ConnectionAbortedError

    headers = {"Upload-Offset": str(upload["offset"]), "Content-Length": str(upload["chunk_size"])}
    with pytest.raises((ConnectionAbortedError, httpx.TransportError)):
        site.patch(f"uploads/{upload['id']}/", content=dropping(), headers=headers)
    assert site.get(f"uploads/{upload['id']}/").json() == upload
    while not upload["recording"]:
        upload = site.send_chunk(upload, content[upload["offset"] :][: upload["chunk_size"]])
    for _ in range(2):  # the second time is on the same connection
        assert site.get(f"recordings/{upload['recording']}/file/").content == content
