"""Kills each process, restarts each service and fills the disk, under traffic: `make faults`.

Everything that is stored lies on one small disk of its own, which needs a mount namespace.
"""

import hashlib
import json
import os
import shutil
import signal
import subprocess
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import pytest

from benchmarks.traffic import Traffic
from ml.simulate import examples
from tests import cameras, services, standins, walls
from tests.backups import command, contents
from tests.clusters import Cluster
from tests.running import EMAIL, OWNER, Portal, Site, until

SPARE_MB = 400
ENV = {"SITEPORTAL_ALLOWED_NETWORKS": "127.0.0.1/32", "SITEPORTAL_SPARE_DISK_MB": str(SPARE_MB)}
BETWEEN_S, DOWN_S = 7, 6


@pytest.fixture
def disk(tmp_path: Path) -> Iterator[Path]:
    (folder := tmp_path / "disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=3g", "tmpfs", folder], check=True)
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.parametrize("kind", ["embedded", "cluster"])
def test_nothing_that_was_accepted_is_lost_or_doubled(
    kind: str, disk: Path, tmp_path: Path
) -> None:
    video = examples.write(tmp_path / "dig.mp4", examples.trench((512, 288), "dig"), 4)
    with ExitStack() as stack:
        hook = stack.enter_context(standins.Receiver())
        server = stack.enter_context(cameras.RtspServer(tmp_path, dig=video))
        behind = (
            stack.enter_context(services.Services(disk / "services")) if kind == "cluster" else None
        )
        portal = (
            Cluster(tmp_path, behind.urls, ENV) if behind else Portal(tmp_path, env=OWNER | ENV)
        )
        for name in ("data", "setup", *getattr(portal, "commands", ())):
            (disk / name).mkdir(0o700)
            (tmp_path / name).symlink_to(disk / name)
        stack.enter_context(portal)
        site = stack.enter_context(portal.new_project(working_hours=[]))
        pdf = furnish(site, hook, server)
        token = site.post(f"{portal.url}/api/v1/me/tokens/", json={"name": "A"}).json()["secret"]
        stack.callback((traffic := Traffic(site, token)).stop)
        where = {"folder": tmp_path / ("setup" if behind else "data"), "env": portal.env}

        time.sleep(BETWEEN_S)
        kill_each_process(portal)
        if behind:
            restart_each_service(behind)
            freeze_the_store(behind, site)
        else:
            stack.enter_context(cut_the_power(portal))
        command("backup", tmp_path / "busy", **where)
        fill_the_disk(disk, traffic, behind)
        time.sleep(BETWEEN_S)
        traffic.stop()
        check(site, traffic, hook)
        assert behind is None or all(each.poll() is None for each in portal.processes.values())
        print(command("doctor", **where))
        site.silence()
        command("backup", tmp_path / "quiet", **where)

        for name in ("busy", "quiet"):
            env = services.fresh(behind.urls) if behind else {}
            (home := tmp_path / f"from-{name}").mkdir()
            command("restore", tmp_path / name, folder=home / "data", env=env)
            command("backup", home / "again", folder=home / "data", env=env)
            (rows, files), (new_rows, new_files) = (
                contents(tmp_path / name),
                contents(home / "again"),
            )
            for upload in (x for x in rows["recordings.upload"] if not x["recording_id"]):
                upload["received"] = 0
            assert new_files == files and new_rows == rows
            print(f"Restored from {name}: {sum(map(len, rows.values()))} rows, {len(files)} files")
            if name == "busy":
                check_restored(Portal(home, env=env | ENV), site, pdf)
        own = [line for line in portal.output().splitlines() if '"logger": "celery' not in line]
        assert not [line for line in own if "traceback" in line.lower()]


def furnish(site: Site, hook: standins.Receiver, server: cameras.RtspServer) -> bytes:
    """A webhook, a camera with a zone, and a signed report, which it returns."""
    channel = {"name": "Hook", "transport": "webhook", "settings": {"url": hook.url}}
    site.post("channels/", json=channel | {"severities": ["danger", "warning"]}).raise_for_status()
    login = {"address": server.url("dig"), "user": cameras.USER, "password": cameras.PASSWORD}
    camera = site.post("cameras/", json=login | {"name": "Gate"}).json()["id"]
    site.post("zones/", json={"camera": camera, "name": "Gas", "outline": cameras.TRENCH})
    site.post(
        "elements/",
        json={"name": "Wall", "method": site.post("methods/", json=walls.PLASTER).json()["id"]},
    )
    wall = site.get("inspections/").json()["results"][0]["id"]
    site.finished(photo := site.upload(walls.photo(), "a.jpg", to="footage-uploads"))
    site.post(f"inspections/{wall}/recordings/", json={"recordings": [photo]})
    failure = {"decision": "fail", "reason": "No mesh", "owner": EMAIL, "due": "2030-07-01"}
    site.post(f"inspections/{wall}/decide/", json=failure)
    (report,) = site.post("reports/", json={"inspections": [wall]}).json()["reports"]
    until(lambda: site.get(f"reports/{report['id']}/").json()["sha256"])
    return site.get(f"reports/{report['id']}/pdf/").raise_for_status().content


def kill_each_process(portal: Portal) -> None:
    names = getattr(
        portal, "commands", ("web", "live", "analysis", "training", "watcher", "courier")
    )
    for name in names:
        print("Killing", name, flush=True)
        if isinstance(portal, Cluster):
            portal.processes[name].kill()
            time.sleep(1)
            portal.revive()
        else:
            until(lambda name=name: portal.child(name)).kill()
        time.sleep(BETWEEN_S)


def cut_the_power(portal: Portal) -> Portal:
    print("Killing the launcher, and all with it", flush=True)
    portal.process.kill()
    time.sleep(DOWN_S)
    return portal


def restart_each_service(behind: services.Services) -> None:
    for name in services.NAMES:
        for how in (signal.SIGINT, signal.SIGKILL):
            print("Restarting", name, "after", how.name, flush=True)
            behind.stop(name, how)
            time.sleep(DOWN_S)
            behind.start(name)
            time.sleep(2 * BETWEEN_S)


def freeze_the_store(behind: services.Services, site: Site) -> None:
    print("Freezing the store", flush=True)
    behind.processes["store"].send_signal(signal.SIGSTOP)
    for _ in range(25):
        time.sleep(1)
        assert every(site, "cameras/")[0]["state"] != "no_watcher"
    behind.processes["store"].send_signal(signal.SIGCONT)
    time.sleep(BETWEEN_S)


def fill_the_disk(disk: Path, traffic: Traffic, behind: services.Services | None) -> None:
    site = traffic.site

    def alarms_go_on() -> None:
        (recording,) = every(site, "recordings/", sensor=traffic.burst())
        until(lambda: any(f"/{recording['id']}/" in a["sound"] for a in every(site, "alerts/")))

    with (disk / "filler").open("wb", 0) as filler:
        print("Filling the disk, but for less than the spare", flush=True)
        os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(disk).free - SPARE_MB * 800_000)
        until(lambda: any(each["kind"] == "disk" for each in every(site, "alerts/")))
        if not behind:
            assert "no room" in site.post("uploads/", json={"name": "a", "size": 9}).text
        alarms_go_on()
        print("Filling it to the last byte, for", 2 * DOWN_S, "s", flush=True)
        filler.seek(0, os.SEEK_END)
        deadline = time.monotonic() + 2 * DOWN_S
        while time.monotonic() < deadline:
            with suppress(OSError):
                while filler.write(bytes(2**16)):
                    pass
            time.sleep(0.05)
    (disk / "filler").unlink()
    for name in services.NAMES if behind else ():  # PostgreSQL stops if it cannot write its log
        behind.start(name)
    alarms_go_on()


def check(site: Site, traffic: Traffic, hook: standins.Receiver) -> None:
    assert traffic.failures == []
    until(lambda: all(each["state"] == "done" for each in every(site, "jobs/")), 300)
    recordings, alerts = every(site, "recordings/", sense="sound"), every(site, "alerts/")
    assert {each["id"] for each in recordings if not each["is_live"]} == traffic.uploads.keys()
    loud = Counter(
        a["sound"].split("/")[-3]
        for a in alerts
        if a["kind"] == "loud_work" and a["state"] == "open"
    )
    for pk, (digest, bars) in traffic.uploads.items():
        assert hashlib.sha256(site.get(f"recordings/{pk}/file/").content).hexdigest() == digest
        assert (len(site.spans(pk)), loud[str(pk)]) == (bars, 1), pk
    for sensor in traffic.bursts:
        (live,) = (each for each in recordings if each["sensor"] == sensor)
        heard = [label for label, *_ in site.spans(live["id"])]
        assert (heard, loud[str(live["id"])]) == (["jackhammer"], 1), live
        assert len(site.get(f"recordings/{live['id']}/sound/").content) == pytest.approx(
            12 * 32000, abs=200
        )
    assert traffic.alerts_seen <= {each["id"] for each in alerts}
    assert [each["kind"] for each in alerts].count("digging") == 1
    assert until(lambda: every(site, "cameras/")[0]["state"] == "watching")

    alarms = {a["id"] for a in alerts if a["is_alarm"] and a["kind"] in ("loud_work", "digging")}
    until(lambda: alarms <= raised(hook).keys())
    assert all(len(set(ids)) == 1 for ids in raised(hook).values())
    until(lambda: len(traffic.events) >= site.get("events/").json()["count"])
    traffic.listening = False
    assert traffic.events == list(range(1, len(traffic.events) + 1))
    again = sum(len(ids) - 1 for ids in raised(hook).values())
    print(
        f"{len(traffic.uploads)} uploads, {len(traffic.bursts)} live bouts, {len(alerts)} alerts"
        f" and {len(traffic.events)} events, each once. Webhooks repeated under one id: {again}"
    )


def raised(hook: standins.Receiver) -> dict[int, list[str]]:
    """For each alert, the ids of the messages that first told of it."""
    ids = defaultdict(list)
    for request in list(hook.requests):
        if (said := json.loads(request.body))["type"] == "alert.raised":
            ids[said["data"]["alert"]["id"]].append(request.headers["webhook-id"])
    return ids


def check_restored(portal: Portal, old: Site, pdf: bytes) -> None:
    with portal, Site(cookies=portal.log_in(), trust_env=False) as site:
        site.base_url = portal.url + old.base_url.path
        (report,) = every(site, "reports/")
        assert site.get(f"reports/{report['id']}/pdf/").content == pdf
        assert report["sha256"] == hashlib.sha256(pdf).hexdigest()
        rows, _ = contents(portal.folder / "again")
        assert walls.is_sealed(pdf, rows["inspections.certificate"][0]["chain"].encode())
        until(lambda: every(site, "cameras/")[0]["state"] == "watching")  # its key came too
        until(lambda: all(each["state"] == "done" for each in every(site, "jobs/")))


def every(site: Site, path: str, **query: Any) -> list[dict[str, Any]]:
    return site.get(path, params={"page_size": 1000, **query}).raise_for_status().json()["results"]
