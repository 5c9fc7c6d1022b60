"""Leases cameras, and keeps the watch over each going."""

import gc
import logging
import math
import os
import sys
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import TYPE_CHECKING

from django.db.models import QuerySet, prefetch_related_objects
from django.urls import reverse
from django_scopes import scopes_disabled

from apps.cameras.models import SENSE, Camera
from apps.inspections import filming
from apps.jobs import patience, processes
from apps.projects.tenancy import inside
from apps.recordings import senses
from apps.watch import lookers
from ml import cards, devices

if TYPE_CHECKING:
    from apps.watch.post import Post

TERM_S = 8
_BRIEF_EVERY_S, _CALM_S = 1, 30
# A clip can wait, and a look cannot. Only on Linux is a thread's niceness its own.
_CLIPS_NICENESS = 5 if sys.platform == "linux" else 0

logger = logging.getLogger(__name__)


class Watcher:
    def __init__(self) -> None:
        self.lease, self.posts = uuid.uuid4(), dict[int, "Post"]()
        self.lookers = lookers.Lookers()
        self.clips = ThreadPoolExecutor(1, initializer=os.nice, initargs=(_CLIPS_NICENESS,))
        self.pictures = ThreadPoolExecutor(2)
        self.beat = processes.pulse("watcher", load=lambda: len(self.posts), device=devices.name)
        self.beat_ts = self.failed_ts = 0.0

    def run(self, stopping: threading.Event) -> None:
        briefed_ts = 0.0
        patience.give_up_soon()
        while not stopping.is_set():
            if (now_ts := time.time()) < briefed_ts:  # the clock was set back
                self._release(set(self.posts))
            if not 0 <= now_ts - briefed_ts < _BRIEF_EVERY_S:
                briefed_ts = now_ts
                if not _surviving("Leasing cameras", self.brief):
                    self.failed_ts = time.time()
            if self.posts:
                self.look()
            else:
                stopping.wait(_BRIEF_EVERY_S)
        self._release(set(self.posts))
        with self.clips, self.pictures:  # which are waited for, whatever the database does
            _cameras().filter(lease=self.lease).update(lease=None, lease_until_ts=0)

    def look(self) -> None:
        self.lookers.begin(self.posts.values())
        for post, look in self.lookers.ended().items():
            if self.posts.get(post.camera.pk) is post:
                _for(post.camera, partial(post.weigh, look))

    def brief(self) -> None:
        live = _cameras().exclude(sealed="").filter(is_paused=False)
        held, count = {}, live.count()
        new_post = _prepared() if count else None
        # On this thread, so that a watcher that hangs falls silent.
        if not 0 <= time.time() - self.beat_ts < processes.BEAT_S - 1:
            self.beat_ts = time.time()
            self.beat()
        if new_post:
            self._lease(live, math.ceil(count / max(processes.alive("watcher").count(), 1)))
            rows = live.filter(lease=self.lease).select_related("project__organisation", "area")
            held = {camera.pk: camera for camera in rows}
            by_project = defaultdict(list)
            for camera in held.values():
                by_project[camera.project_id].append(camera)
            for cameras in by_project.values():
                _for(cameras[0], partial(self._tend_all, cameras, new_post))
        self._release(self.posts.keys() - held.keys())

    def _lease(self, live: QuerySet[Camera], share: int) -> None:
        """Each watcher keeps to an even share. One with more hands over a camera at a time."""
        now_ts, mine = time.time(), live.filter(lease=self.lease)
        if (ageing := mine.filter(lease_until_ts__lt=now_ts + TERM_S - 2)).exists():
            ageing.update(lease_until_ts=now_ts + TERM_S)
        own = list(mine.order_by("pk").values_list("pk", flat=True))
        free = live.filter(lease_until_ts__lt=now_ts)
        if now_ts - self.failed_ts < TERM_S:
            return  # the others' leases may have lapsed only because the database was down
        if len(own) < share:
            for pk in free.values_list("pk", flat=True)[: share - len(own)]:
                free.filter(pk=pk).update(lease=self.lease, lease_until_ts=now_ts + TERM_S)
        elif len(own) > share and not free.exists() and self._is_calm(own[-1]):
            self._release({own[-1]} & self.posts.keys())
            mine.filter(pk=own[-1]).update(lease=None, lease_until_ts=now_ts)

    def _is_calm(self, pk: int) -> bool:
        """The next watcher would start with no memory of the work that is going on."""
        post = self.posts.get(pk)
        return not (post and (post.recorder or time.time() - post.ledger.worked_ts < _CALM_S))

    def _release(self, cameras: set[int]) -> None:
        for pk in cameras:
            post = self.posts.pop(pk)
            _for(post.camera, post.stop)

    def _tend_all(self, cameras: list[Camera], new_post: type[Post]) -> None:
        """Of one project, which is asked once for what people have changed."""
        prefetch_related_objects(cameras, "zones")
        model, served = cache(partial(senses.model_in_use, SENSE)), filming.served()
        later, aside = partial(_on, self.clips), partial(_on, self.pictures)

        def tend(camera: Camera) -> None:
            if camera.pk not in self.posts:
                self.posts[camera.pk] = new_post(camera, model(), later, aside)
            (post := self.posts[camera.pk]).brief(camera, served[camera.pk])
            post.tend(time.time())
            post.use(model())  # last: if it cannot be loaded, the one before goes on watching

        for camera in cameras:
            _for(camera, partial(tend, camera))


@cache
def _prepared() -> type[Post]:
    """All that would hold up a look the first time: once there is a camera, before leasing it."""
    from apps.watch.post import Post
    from ml.excavation import guard

    guard.eyes(cards.starter(SENSE))
    reverse("projects")  # an alert has links, and the first link imports every page's code
    gc.freeze()  # or now and then all of that is searched for rubbish
    return Post


@scopes_disabled()
def _cameras() -> QuerySet[Camera]:
    return Camera.objects.all()


def _on(threads: ThreadPoolExecutor, camera: Camera, action: Callable[[], None]) -> None:
    threads.submit(_for, camera, action)


def _for(camera: Camera, action: Callable[[], None]) -> None:
    with inside(camera.project):
        _surviving(f"Watching camera {camera.pk}", action)


def _surviving(what: str, action: Callable[[], None]) -> bool:
    """A fault with one camera, or with the database, must not stop the others."""
    try:
        action()
    except Exception:
        logger.exception("%s failed", what)
        return False
    return True
