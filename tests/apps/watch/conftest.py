"""The watch over one camera, with the real model, on a clock that the test turns."""

import time
from types import SimpleNamespace

import av
import pytest

from apps.cameras.models import Camera
from apps.watch import post, service
from apps.zones import unwatched
from ml.media import video
from tests.cameras import TRENCH


class Watch:
    """Stands in for the network alone."""

    def __init__(self, acme, clock, monkeypatch, outline):
        self.acme, self.clock, self.frames = acme, clock, []
        monkeypatch.setattr(post.Feed, "start", lambda feed: None)
        self.id = acme.post("cameras/", name="Gate")["id"]
        self.zone = acme.post("zones/", camera=self.id, name="Gas main", outline=outline)["id"]
        with acme.inside():
            Camera.objects.update(sealed="an address", started_ts=self.now)
        self.watcher = self.another()

    @property
    def now(self):
        return time.time()

    @now.setter
    def now(self, ts):
        self.clock.move_to(ts)

    def another(self):
        watcher = service.Watcher()
        watcher.clips = watcher.pictures = SimpleNamespace(
            submit=lambda run, *arguments: run(*arguments)
        )
        return watcher

    def show(self, pictures):
        for pixels in pictures:
            self.now += 0.5
            self.watcher.brief()
            if pixels is not None and (its := self.watcher.posts.get(self.id)):
                its.feed.newest = self.now, av.VideoFrame.from_ndarray(pixels)
                its.feed.stream = SimpleNamespace(replay=lambda _: iter(self.frames[-30:]))
                self.frames.append(its.feed.newest)
                self.finish_looks()
            unwatched.sweep(settles_s=0)

    def finish_looks(self):
        self.watcher.look()
        while self.watcher.lookers.going:
            self.watcher.look()

    def state(self):
        return self.acme.get(f"cameras/{self.id}/")["state"]

    def alerts(self):
        return [(a["kind"], a["state"]) for a in reversed(self.acme.get("alerts/"))]


@pytest.fixture
def watch(acme, clock, monkeypatch, caplog):
    yield lambda outline=TRENCH: Watch(acme, clock, monkeypatch, outline)
    assert "failed" not in "".join(r.message for r in caplog.get_records("call"))


@pytest.fixture(scope="module")
def dig(rendered):
    return [video.upright(f, 512) for _, f in video.frames(rendered("dig"), 0.5)]
