"""The portal's own downtime, sleep and heartbeat."""

import os
import time

import pytest

from apps.accounts.models import User
from apps.cameras.models import Camera
from apps.uptime import awake, downtime, heartbeat
from apps.uptime.models import Portal
from tests.apps.cast import logged_in


@pytest.fixture
def camera(acme, clock):
    acme.post("cameras/", name="Gate")
    with acme.inside():
        Camera.objects.update(sealed="an address", lease_until_ts=time.time() + 3600)


def test_a_project_that_was_being_watched_is_told_of_the_downtime(acme, rival, camera, clock):
    rival.post("cameras/", name="For uploads only")
    for seconds in (0, 30, 5400, 1):
        clock.shift(seconds)
        downtime.sweep()
    (alert,) = acme.get("alerts/")
    assert alert["title"] == "Unwatched for 1 h 30 min: the portal was not running"
    assert rival.get("alerts/") == []


def test_it_holds_a_lock_on_sleep_only_while_it_watches(acme, camera, tmp_path, monkeypatch):
    program = tmp_path / "systemd-inhibit"
    program.write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/lock; cat; rm {tmp_path}/lock')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr("sys.platform", "linux")
    lock = awake.Lock()
    lock.review()
    assert "sleep" in (tmp_path / "lock").read_text() and not Portal.one().awake
    with acme.inside():
        Camera.objects.update(is_paused=True)
        lock.review()
        assert not (tmp_path / "lock").exists()
        Camera.objects.update(is_paused=False)
    program.write_text("#!/bin/sh\necho Access denied >&2; exit 1")
    lock.review()
    assert Portal.one().awake == "systemd-inhibit said: Access denied"


def test_the_heartbeat_is_sent_only_while_all_is_well(camera, receiver, clock):
    operator = logged_in(User.objects.create(email="op@example.com", is_operator=True))
    receiver.script, form = [404], {"url": f"{receiver.url}/s3cret"}
    assert b"404 Not Found" in operator.post("/operator/uptime/", form).content
    assert b"s3cret" not in operator.post("/operator/uptime/", form, follow=True).content
    downtime.sweep()
    heartbeat.beat()
    assert receiver.paths == ["/s3cret"] * 3
    clock.shift(7200)
    for error in ("no worker", "the watcher"):
        heartbeat.beat()
        assert error in Portal.one().heartbeat_error and len(receiver.paths) == 3
        downtime.sweep()
