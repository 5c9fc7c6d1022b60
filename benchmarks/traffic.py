"""A site that keeps sending whatever happens, as real clients do, and notes what was accepted."""

import hashlib
import itertools
import json
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import httpx
import numpy as np
from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from tests import sounds
from tests.running import Site

SHORT = sounds.wav(sounds.site())
LONG = sounds.wav(np.tile(sounds.site(), 7))  # more than one part of a bucket's upload
BARS = {SHORT: 3, LONG: 21}
LOUD = [sounds.wav(sounds.site()[s * sounds.RATE : (s + 4) * sounds.RATE]) for s in (4, 8, 12)]


class Traffic:
    def __init__(self, site: Site, token: str) -> None:
        self.site, self.token, self.stopping = site, token, threading.Event()
        self.uploads: dict[int, tuple[str, int]] = {}  # each recording's hash and count of bars
        self.bursts: list[int] = []  # microphones that have each heard one bout of work
        self.alerts_seen: set[int] = set()
        self.events: list[int] = []
        self.failures: list[BaseException] = []
        self.turn, self.listening = itertools.count(), True
        loops = (self.upload, self.burst, self.read_alerts)
        self.threads = [threading.Thread(target=self._loop, args=[each]) for each in loops]
        for thread in (*self.threads, threading.Thread(target=self._listen, daemon=True)):
            thread.start()

    def stop(self) -> None:
        self.stopping.set()
        for thread in self.threads:
            thread.join()

    def ask(self, verb: str, path: str, **given: Any) -> Any:
        """Again and again, until it is answered. A 500 is a failure."""
        deadline = time.monotonic() + 180
        while time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                answer = self.site.request(verb, path, **given)
                if answer.status_code != 503 and "no room" not in answer.text:
                    return (
                        answer if answer.status_code == 409 else answer.raise_for_status()
                    ).json()
            time.sleep(0.5)
        raise TimeoutError(path)

    def upload(self) -> None:
        content = LONG if next(self.turn) % 5 == 1 else SHORT
        fields = {"name": "a.wav", "size": len(content), "start": "2026-06-01T09:00"}
        upload, step = self.ask("POST", "uploads/", json=fields), len(content) // 3 + 1
        while not upload["recording"]:
            chunk, at = content[upload["offset"] :][:step], {"Upload-Offset": str(upload["offset"])}
            upload = self.ask("PATCH", f"uploads/{upload['id']}/", content=chunk, headers=at)
            time.sleep(0.5)
        self.uploads[upload["recording"]] = hashlib.sha256(content).hexdigest(), BARS[content]

    def burst(self) -> int:
        sensor, zero_ts = self.ask("POST", "sensors/", json={"name": "Mic"})["id"], time.time() - 12
        for number, chunk in enumerate(LOUD):
            start = {"start": f"{zero_ts + 4 * number:.3f}"}
            self.ask("POST", f"sensors/{sensor}/chunks/", content=chunk, params=start)
            time.sleep(1)
        self.bursts.append(sensor)
        return sensor

    def read_alerts(self) -> None:
        self.alerts_seen |= {each["id"] for each in self.ask("GET", "alerts/")["results"]}

    def _loop(self, action: Callable[[], object]) -> None:
        while not self.stopping.wait(1):
            try:
                action()
            except Exception as error:
                self.failures.append(error)

    def _listen(self) -> None:
        bearer = {"Authorization": f"Bearer {self.token}"}
        while self.listening:
            url = f"ws{self.site.pages[4:]}events/?after={max(self.events, default=0)}"
            with (
                suppress(OSError, WebSocketException),
                connect(url, additional_headers=bearer, proxy=None) as socket,
            ):
                for message in map(json.loads, socket):
                    self.events += [message["number"]] if "number" in message else []
            time.sleep(0.5)
