"""Starts the real portal, as an operator would, and talks to it as a script would."""

import os
import random
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path

import httpx
import psutil

COMMAND = str(Path(sys.executable).with_name("siteportal"))
EMAIL, PASSWORD = "owner@example.com", "a long enough password"
OWNER = {"SITEPORTAL_ADMIN_EMAIL": EMAIL, "SITEPORTAL_ADMIN_PASSWORD": PASSWORD}
# Ends a test that hangs, however busy the machine. It measures nothing.
HANG_S = 300
_claims = []


def free_port():
    """A port that stays free until its server starts. It is below those that the kernel gives to
    outgoing connections, and the same number in UDP claims it against the other test processes."""
    _claims.append(claim := socket.socket(type=socket.SOCK_DGRAM))
    for port in random.SystemRandom().sample(range(20000, 32768), 100):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            claim.bind(("127.0.0.1", port))
            return port
    raise AssertionError("no port is free")


def program(name):
    """A server that the tests need: from the PATH, or from where `make test` puts it."""
    found = shutil.which(name) or shutil.which(name, path=Path(sys.prefix) / "servers" / "bin")
    assert found, f"{name} is missing: run `make servers`"
    return found


def until(condition, limit_s=HANG_S):
    """It asks ever less often, since asking takes the CPU from what is waited for."""
    began = time.monotonic()
    while not (result := condition()):
        waited_s = time.monotonic() - began
        assert waited_s < limit_s, "it never happened"
        time.sleep(min(0.05 + waited_s / 8, 1))
    return result


class Portal:
    def __init__(self, folder, *options, env=OWNER, port=None, demo=False):
        self.folder, self.env, self.port = folder, env, port or free_port()
        self.options = [*options, *([] if demo else ["--no-demo"])]
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        command = [COMMAND, "up", "--data-dir", self.folder / "data", "--port", str(self.port)]
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                command + self.options, env=os.environ | self.env, stdout=log, stderr=log
            )
        with ExitStack() as unless_ready:
            unless_ready.push(self)
            until(lambda: "is ready" in self.output() or self.process.poll() is not None)
            unless_ready.pop_all()
        assert self.process.poll() is None, self.output()
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(30)

    def output(self):
        return (self.folder / "log").read_text()

    def is_healthy(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/healthz", trust_env=False).is_success
        return False

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def child(self, name):
        for process in self.children():
            with suppress(psutil.Error):
                if name in process.cmdline():
                    return process
        return None

    def log_in(self):
        with httpx.Client(base_url=self.url, trust_env=False) as client:
            token = re.search(r'csrf-token" content="(\w+)', client.get("/accounts/login/").text)[1]
            form = {"login": EMAIL, "password": PASSWORD, "csrfmiddlewaretoken": token}
            assert client.post("/accounts/login/", data=form).status_code == 302
            return dict(client.cookies)

    @cached_property
    def cookies(self):
        return self.log_in()

    def browser_cookies(self):
        return [{"name": k, "value": v, "url": self.url} for k, v in self.cookies.items()]

    @contextmanager
    def new_project(self, **fields):
        headers = {"X-CSRFToken": self.cookies["csrftoken"]}
        with Site(cookies=self.cookies, headers=headers, timeout=60, trust_env=False) as site:
            projects = f"{self.url}/api/v1/orgs/my-organisation/projects/"
            made = site.post(projects, json={"name": "Site", "time_zone": "Europe/London"} | fields)
            slug = made.raise_for_status().json()["slug"]
            site.base_url = f"{projects}{slug}/"
            site.pages = f"{self.url}/o/my-organisation/p/{slug}/"
            yield site


class Site(httpx.Client):
    def upload(self, content, name="day.wav", start="2026-06-01T09:00:00", to="uploads", **more):
        fields = {"name": name, "size": len(content), "start": start, **more}
        upload = self.post(f"{to}/", json=fields).raise_for_status().json()
        while upload["offset"] < len(content):
            upload = self.send_chunk(
                upload, content[upload["offset"] :][: upload["chunk_size"]], to
            )
        return upload.get("recording")

    def send_chunk(self, upload, chunk, to="uploads"):
        offset = {"Upload-Offset": str(upload["offset"])}
        sent = self.patch(f"{to}/{upload['id']}/", content=chunk, headers=offset)
        return sent.raise_for_status().json()

    def silence(self):
        """Or its alarms would ring in the next test's project."""
        for camera in self.get("cameras/").json()["results"]:
            self.delete(f"cameras/{camera['id']}/")
        ids = [alert["id"] for alert in self.get("alerts/").json()["results"]]
        self.post("alerts/answer/", json={"ids": ids, "state": "resolved"})

    def job(self, recording):
        return self.get(f"recordings/{recording}/").json()["job"]

    def finished(self, recording, limit_s=HANG_S):
        def job_if_over():
            job = self.job(recording)
            return job if job["state"] not in ("queued", "running") else None

        return until(job_if_over, limit_s)

    def spans(self, recording):
        rows = self.get("spans/", params={"recording": recording, "page_size": 1000}).json()
        return [(span["label"], span["start"], span["end"]) for span in rows["results"]]
