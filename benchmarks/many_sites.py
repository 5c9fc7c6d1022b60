"""Fifty sites on the cluster's processes and services, all on this machine: `make load`."""

import asyncio
import json
import os
import random
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import psutil
import psycopg2
import pytest
from websockets.asyncio.client import connect

from benchmarks import fifty_sites
from ml.simulate import examples
from tests import cameras, services
from tests.clusters import Cluster
from tests.running import until

SOCKETS, BUSY_S = 1000, float(os.environ.get("BUSY_S", 120))
ALERTS_A_SECOND, READS_A_SECOND = 2, 8
IDLE_S, CAMERAS, MB = 600, 4, 10**6
ENV = {"SITEPORTAL_ALLOWED_NETWORKS": "127.0.0.1/32"}


@pytest.fixture
def behind(tmp_path: Path) -> Iterator[services.Services]:
    with services.Services(tmp_path / "services") as running:
        yield running


class Meter:
    """Cores in use since it was made, and memory now."""

    def __init__(self, cluster: Cluster, behind: services.Services) -> None:
        self.groups = defaultdict(list)
        for name, process in (cluster.processes | behind.processes).items():
            self.groups[name.partition("-")[0]].append(psutil.Process(process.pid))
        self.began, self.before = time.monotonic(), self._seconds()

    def __str__(self) -> str:
        took_s, lines = time.monotonic() - self.began, []
        for name, seconds in self._seconds().items():
            held = sum(each.memory_full_info().pss for each in self.groups[name]) // MB
            cores = (seconds - self.before[name]) / took_s
            lines.append(f"  {name} x{len(self.groups[name])}: {cores:.3f} cores, {held} MB")
        return "\n".join(lines)

    def _seconds(self) -> dict[str, float]:
        return {name: sum(map(_with_children, its)) for name, its in self.groups.items()}


def _with_children(process: psutil.Process) -> float:
    living = psutil.process_iter(["ppid", "cpu_times"])
    children = (each.info["cpu_times"] for each in living if each.info["ppid"] == process.pid)
    return sum(process.cpu_times()[:4]) + sum(sum(each[:2]) for each in children if each)


def test_fifty_projects_a_million_spans_and_a_thousand_sockets(tmp_path: Path, behind: Any) -> None:
    with Cluster(tmp_path, behind.urls, ENV) as cluster:
        env = os.environ | cluster.env | {"SITEPORTAL_DATA_DIR": str(tmp_path / "setup")}
        people = json.loads(
            subprocess.check_output([sys.executable, "-m", fifty_sites.__name__], env=env)
        )
        asyncio.run(busy(cluster, behind, people))
    assert '"ERROR"' not in cluster.output()


async def busy(cluster: Cluster, behind: Any, people: list[dict[str, str]]) -> None:
    """Each person has a browser open. A drill is an alert, raised through the API."""
    rng, heard = random.Random(0), [list[int]() for _ in people]
    raised_at, lags_s, took_s = dict[int, float](), list[tuple[int, float]](), defaultdict(list)
    assert len(people) == SOCKETS

    async def listen(number: int, socket: Any) -> None:
        async for text in socket:
            if "number" in (event := json.loads(text)):
                heard[number].append(event["number"])
                if event["kind"] == "alert" and event["data"]["state"] == "open":
                    lags_s.append((event["data"]["id"], time.monotonic()))

    async def ask(name: str, verb: str, who: dict[str, str], path: str, **given: Any) -> Any:
        began, headers = (
            time.monotonic(),
            {"Cookie": who["cookie"], "X-CSRFToken": fifty_sites.CSRF},
        )
        url = rng.choice(cluster.urls) + who["pages" if name.endswith("page") else "api"] + path
        answer = (await client.request(verb, url, headers=headers, **given)).raise_for_status()
        took_s[name].append(time.monotonic() - began)
        return answer

    async def alert(who: dict[str, str]) -> None:
        began = time.monotonic()
        pk = (await ask("raise an alert", "POST", who, "alerts/drill/", json={})).json()["id"]
        raised_at[pk] = began
        await asyncio.sleep(2)
        await ask("answer it", "POST", who, f"alerts/{pk}/answer/", json={"state": "resolved"})

    async def read(who: dict[str, str]) -> None:
        day = fifty_sites.FIRST_TS + 86400 * rng.randrange(fifty_sites.DAYS)
        name, path = rng.choice(
            [
                ("overview page", ""),
                ("alerts page", "alerts/"),
                ("a day's chart", "timeline/"),
                ("a day's spans", "spans/"),
                ("a day's totals", "totals/"),
            ]
        )
        await ask(name, "GET", who, path, params={"start": day, "end": day + 86400})

    async def opened(number: int, who: dict[str, str]) -> Any:
        await asyncio.sleep(number / 200)
        url, cookie = cluster.urls[number % 2], {"Cookie": who["cookie"]}
        path = f"ws{url[4:]}{who['pages']}events/?after=0&all=1"
        return await connect(
            path, origin=url, additional_headers=cookie, proxy=None, open_timeout=60
        )

    async with httpx.AsyncClient(timeout=60, trust_env=False) as client:
        sockets = await asyncio.gather(*(opened(*each) for each in enumerate(people)))
        listeners = [asyncio.create_task(listen(*each)) for each in enumerate(sockets)]
        meter = Meter(cluster, behind)
        await asyncio.sleep(20)
        print(f"\n{len(sockets)} idle sockets\n{meter}")
        meter, one_each = Meter(cluster, behind), list({x["api"]: x for x in people}.values())
        async with asyncio.TaskGroup() as group:
            for tick in range(round(BUSY_S * READS_A_SECOND)):
                group.create_task(read(rng.choice(people)))
                if (turn := divmod(tick, READS_A_SECOND // ALERTS_A_SECOND))[1] == 0:
                    group.create_task(alert(one_each[turn[0] % len(one_each)]))
                await asyncio.sleep(1 / READS_A_SECOND)
        print(f"Busy\n{meter}")
        await asyncio.sleep(5)
        last = {
            x["api"]: (await ask("events", "GET", x, "events/")).json()["count"] for x in one_each
        }
        assert not any(each.done() for each in listeners)
        assert all(heard[n] == list(range(1, last[x["api"]] + 1)) for n, x in enumerate(people))
        await asyncio.gather(*(each.close() for each in sockets))
    took_s["from asking to each socket"] = [at - raised_at[pk] for pk, at in lags_s]
    print(f"{len(raised_at)} alerts; {sum(map(len, heard))} events heard, none lost")
    for name, seconds in took_s.items():
        print(
            f"{name} ({len(seconds)}), ms: median, p95, worst",
            np.percentile(np.multiply(seconds, 1000), (50, 95, 100)).round(),
        )


def test_the_cost_of_a_camera_and_the_time_for_a_dead_watchers_to_move(
    tmp_path: Path, behind: Any
) -> None:
    video = examples.write(tmp_path / "dig.mp4", examples.trench((640, 360), waits_s=3), 10)
    with (
        Cluster(tmp_path, behind.urls, ENV) as cluster,
        cameras.RtspServer(tmp_path, dig=video) as server,
        cluster.new_project() as site,
        closing(psycopg2.connect(behind.urls["DATABASE_URL"])) as database,
    ):
        database.autocommit, cursor = True, database.cursor()

        def one(query: str) -> Any:
            cursor.execute(query)
            return cursor.fetchone()[0]

        def measured(title: str) -> None:
            committed = "SELECT sum(xact_commit) FROM pg_stat_database"
            meter, before = Meter(cluster, behind), one(committed)
            time.sleep(40)
            print(f"\n{title}: {(one(committed) - before) / 40:.0f} transactions a second\n{meter}")

        time.sleep(10)
        measured("No cameras")
        login = {"address": server.url("dig"), "user": cameras.USER, "password": cameras.PASSWORD}
        for number in range(CAMERAS):
            camera = site.post("cameras/", json=login | {"name": str(number)}).json()["id"]
            site.post("zones/", json={"camera": camera, "name": "Gas", "outline": cameras.TRENCH})
        until(lambda: one("SELECT count(DISTINCT lease) FROM cameras_camera") == 2)
        time.sleep(25)
        measured(f"{CAMERAS} busy cameras")
        cluster.processes["watcher-0"].kill()
        died_ts = time.time()
        until(lambda: one(f"SELECT min(seen_ts) > {died_ts + 1} FROM cameras_camera"))
        print(f"A dead watcher's cameras were watched again after {time.time() - died_ts:.0f} s")
        assert time.time() - died_ts < 30


def test_a_socket_that_was_idle_for_ten_minutes_gets_its_alert(tmp_path: Path, behind: Any) -> None:
    async def wait_and_hear(url: str) -> float:
        path, bearer = (
            f"ws{url[4:]}{site.pages.removeprefix(cluster.url)}events/",
            {"Authorization": f"Bearer {token}"},
        )
        async with connect(
            path, additional_headers=bearer, proxy=None, ping_interval=None
        ) as socket:
            while json.loads(await socket.recv())["kind"] != "alert":
                pass
            return time.monotonic()

    async def both() -> None:
        hearing = asyncio.gather(*map(wait_and_hear, cluster.urls))
        await asyncio.sleep(IDLE_S)
        assert not hearing.done()
        began = time.monotonic()
        site.post("alerts/drill/", json={}).raise_for_status()
        print(
            "\nHeard after, in s:",
            [round(at - began, 2) for at in await asyncio.wait_for(hearing, 10)],
        )

    with (
        Cluster(tmp_path, behind.urls, live=0, training=0) as cluster,
        cluster.new_project() as site,
    ):
        token = site.post(f"{cluster.url}/api/v1/me/tokens/", json={"name": "A"}).json()["secret"]
        asyncio.run(both())
