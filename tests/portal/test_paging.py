"""Alerts through the real processes, while they are killed."""

import os
import shlex
import shutil
import sqlite3
import subprocess
import time

import pytest
from click.testing import CliRunner

from siteportal import cli
from tests.running import OWNER, Portal, until

LOOPBACK = OWNER | {"SITEPORTAL_ALLOWED_NETWORKS": "127.0.0.1/32"}


def channel(site, transport, settings):
    fields = {"name": transport, "transport": transport, "settings": settings}
    site.post("channels/", json=fields).raise_for_status()


@pytest.mark.slow
def test_no_death_between_raising_and_delivering_loses_an_alert(tmp_path, receiver, broker):
    """The broker's siren is also the route that needs no internet."""
    portal = Portal(tmp_path, env=LOOPBACK)
    with portal, portal.new_project() as site:
        channel(site, "webhook", {"url": receiver.url})
        channel(site, "mqtt", broker.settings)

        def delivered(drill):
            rows = site.get("deliveries/", params={"alert": drill, "state": "delivered"}).json()
            return rows["count"]

        for victim in ("courier", "web", "live", "analysis", "watcher"):
            receiver.script, before = ["hang" if victim == "courier" else 503], len(receiver.paths)
            drill = site.post("alerts/drill/", json={}).json()["id"]
            until(lambda before=before: len(receiver.paths) > before)
            until(lambda victim=victim: portal.child(victim)).kill()
            until(lambda before=before: len(receiver.paths) > before + 1)
            until(portal.is_healthy)
            until(lambda drill=drill: delivered(drill))
            site.post(f"alerts/{drill}/answer/", json={"state": "resolved"})
            until(lambda: broker.heard[-1] == "OFF" and receiver.events[-1] == "alert.resolved")
        assert broker.heard.count("OFF") == 5

        receiver.script, before = ["hang"], len(receiver.paths)
        site.post("alerts/drill/", json={})
        until(lambda: len(receiver.paths) > before and broker.heard[-1] == "ON")
        courier = portal.child("courier")
        portal.process.kill()
        until(lambda: not courier.is_running() or courier.status() == "zombie")

    sounded = broker.heard.count("ON")
    with sqlite3.connect(tmp_path / "data" / "portal.sqlite3") as stored:  # its next step falls due
        stored.execute("UPDATE alerts_alert SET due_ts = ?, step = 2", [time.time()])
    with Portal(tmp_path, env=LOOPBACK):
        until(lambda: len(receiver.paths) > before + 1 and broker.heard.count("ON") > sounded)
    assert receiver.events[-1] == "alert.raised" and broker.heard[-1] == "OFF"


@pytest.mark.skipif(os.uname().sysname != "Linux", reason="it writes a systemd unit")
def test_autostart_writes_a_unit_with_the_options_and_no_admin_password(tmp_path, monkeypatch):
    data, calls = tmp_path / "site 100%", tmp_path / "calls"
    for program in ("systemctl", "loginctl"):
        (tmp_path / program).write_text(f'#!/bin/sh\necho {program} "$@" >> {calls}')
        (tmp_path / program).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SITEPORTAL_EMAIL_FROM", "site@example.com")
    monkeypatch.setenv("SITEPORTAL_ADMIN_PASSWORD", "not to be kept")
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    options = ["autostart", "--data-dir", str(data), "--port", "8123", "--no-demo"]
    assert "no portal" in CliRunner().invoke(cli.main, options).output
    data.mkdir()
    (data / "portal.sqlite3").touch()
    assert CliRunner().invoke(cli.main, options).exit_code == 0

    unit = tmp_path / ".config/systemd/user/siteportal.service"
    text = unit.read_text()
    assert "site@example.com" in text and "not to be kept" not in text
    assert unit.stat().st_mode & 0o077 == 0
    assert "enable-linger" in calls.read_text() and "--user enable siteportal" in calls.read_text()
    command = shlex.split(text.partition("ExecStart=")[2].splitlines()[0].replace("%%", "%"))
    assert {f"--data-dir={data}", "--port=8123", "--no-demo"} < set(command)
    subprocess.run([*command, "--help"], check=True, capture_output=True)
    if shutil.which("systemd-analyze"):
        subprocess.run(["systemd-analyze", "verify", unit], check=True)
    CliRunner().invoke(cli.main, ["autostart", "--remove"])
    assert not unit.exists() and "disable --now" in calls.read_text()
