"""Two web processes, two workers and two watchers, on PostgreSQL, Redis and S3."""

import json
import os
import re
import subprocess

from websockets.sync.client import connect

from tests import cameras, services, sounds
from tests.backups import command
from tests.clusters import DOCKER, Cluster, composed
from tests.running import program, until


def test_the_docker_files_are_sound():
    every = composed("compose.cuda.yaml")
    assert [name for name, its in every.items() if its.get("ports")] == ["proxy"]
    assert all("healthcheck" in its for its in every.values())
    stages = dict(
        re.findall(r"(?s) AS (\w+)\n(.*?)(?=\nFROM|\Z)", (DOCKER / "Dockerfile").read_text())
    )
    targets = {its["build"]["target"] for its in every.values() if "build" in its}
    assert targets == {"cpu", "cuda"} and all("USER 10001" in stages[each] for each in targets)
    env = os.environ | {"SITEPORTAL_HOST": "portal.example"}
    subprocess.run(
        [program("caddy"), "adapt"], cwd=DOCKER, env=env, check=True, capture_output=True
    )


def test_an_alert_reaches_both_webs_and_a_dead_watchers_camera_moves(tmp_path, rendered):
    with (
        Cluster(tmp_path, services.fresh(), live=0, training=0) as cluster,
        cameras.RtspServer(tmp_path, dig=rendered("dig")) as server,
        cluster.new_project() as site,
    ):
        recording = site.upload(content := sounds.wav(sounds.site()))
        cameras.allow_loopback(site)
        login = {"address": server.url("dig"), "user": cameras.USER, "password": cameras.PASSWORD}
        gate, _ = (site.post("cameras/", json=login | {"name": name}).json()["id"] for name in "AB")

        def loads():
            page = site.get(f"{cluster.url}/operator/health/").text
            found = re.findall(r"(?s)<td>Watcher</td>.*?process (\d+).*?>CPU<.*?(\d+) camera", page)
            return {int(pid): int(count) for pid, count in found}

        until(lambda: list(loads().values()) == [1, 1])
        token = site.post(f"{cluster.url}/api/v1/me/tokens/", json={"name": "A"}).json()["secret"]
        paths = [
            (site.pages + "events/").replace(cluster.url, "ws" + url[4:]) for url in cluster.urls
        ]
        bearer = {"additional_headers": {"Authorization": f"Bearer {token}"}, "proxy": None}
        with connect(paths[0], **bearer) as first, connect(paths[1], **bearer) as second:
            site.post("zones/", json={"camera": gate, "name": "Gas", "outline": cameras.TRENCH})
            for socket in (first, second):
                until(lambda socket=socket: json.loads(socket.recv(60))["kind"] == "alert")
        alert = until(lambda: [a for a in site.get("alerts/").json()["results"] if a["still"]])[0]
        assert site.get(cluster.urls[1] + alert["still"]).content.startswith(b"\xff\xd8")

        cluster.processes["watcher-0"].kill()
        until(lambda: loads() == {cluster.processes["watcher-1"].pid: 2})
        assert site.finished(recording)["state"] == "done" and len(site.spans(recording)) == 3
        assert site.get(f"recordings/{recording}/file/").content == content
        said = command("doctor", folder=tmp_path / "setup", env=cluster.env, status=1)
        assert re.findall("FAULT.*serves the (.*) queue", said) == ["live", "training"]
    assert "traceback" not in cluster.output().lower()
