"""`siteportal bench alerts`: from a worker's raising an alert to its arrival on every socket."""

import asyncio
import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from asgiref.sync import sync_to_async
from click import ClickException
from websockets.asyncio.client import ClientConnection, connect

from siteportal import launcher

SOCKETS, ALERTS = 200, 40
_WAITS_S = 10

Arrivals = dict[int, float]  # by the alert's id


def run(sockets: int = SOCKETS, alerts: int = ALERTS) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder, _portal(Path(folder)) as origin:
        launcher.load_django(Path(folder))
        from apps.overview.bench import Site

        site = Site()
        arrivals = asyncio.run(_listen(origin, site, sockets, alerts))
        raised_ts, was_busy = site.raised(), site.is_analysing()
    delays_s = [each[pk] - ts for each in arrivals for pk, ts in raised_ts.items() if pk in each]
    if not (was_busy and delays_s):
        raise ClickException("No alert arrived while the analysis ran, so there is no figure.")
    p50, p95, worst = (round(1000 * s, 1) for s in np.percentile(delays_s, (50, 95, 100)).tolist())
    lost = sockets * alerts - len(delays_s)
    return {
        "p95_ms": p95,
        "lost": lost,
        "sockets": sockets,
        "alerts": alerts,
        "p50_ms": p50,
        "max_ms": worst,
    }


@contextmanager
def _portal(folder: Path) -> Iterator[str]:
    """With none of the caller's settings, so that it mails nobody."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    for name in [name for name in os.environ if name.startswith("SITEPORTAL_")]:
        if name != "SITEPORTAL_CACHE_DIR":
            del os.environ[name]
    owner = {
        "SITEPORTAL_ADMIN_EMAIL": "bench@example.com",
        "SITEPORTAL_ADMIN_PASSWORD": secrets.token_urlsafe(),
    }
    command = [sys.executable, "-P", "-m", "siteportal", "up", "--no-demo"]
    command += [f"--data-dir={folder}", f"--port={port}"]
    with subprocess.Popen(command, env=os.environ | owner, stdout=subprocess.PIPE) as portal:
        try:
            if not (portal.stdout and portal.stdout.readline()):
                raise ClickException("The portal did not start.")
            yield f"127.0.0.1:{port}"
        finally:
            portal.terminate()


async def _listen(origin: str, site: Any, count: int, alerts: int) -> list[Arrivals]:
    url = f"ws://{origin}{site.project.url('overview')}events/?all=1"
    arrivals: list[Arrivals] = [{} for _ in range(count)]
    async with AsyncExitStack() as stack:
        for each in arrivals:
            headers = {"Cookie": await sync_to_async(site.log_in)(), "Origin": f"http://{origin}"}
            line = await stack.enter_async_context(
                connect(url, additional_headers=headers, proxy=None)
            )
            stack.callback(asyncio.create_task(_note(line, each)).cancel)
        await sync_to_async(site.analyse)()
        await sync_to_async(site.raise_some)(alerts)
        raised, deadline = await sync_to_async(site.raised)(), time.monotonic() + _WAITS_S
        while time.monotonic() < deadline and any(raised.keys() - each.keys() for each in arrivals):
            await asyncio.sleep(0.1)
    return arrivals


async def _note(line: ClientConnection, arrivals: Arrivals) -> None:
    async for message in line:
        at_ts, event = time.time(), json.loads(message)
        if event["kind"] == "alert" and "id" in event["data"]:
            arrivals.setdefault(event["data"]["id"], at_ts)
