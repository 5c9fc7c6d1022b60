"""The watch over one camera: each look, and what follows from it."""

import io
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from copy import copy
from functools import partial
from typing import NamedTuple

from av.video.frame import VideoFrame
from django.db import transaction

from apps.alerts.models import Alert
from apps.cameras import snapshots
from apps.cameras.connection import PICTURE_PX
from apps.cameras.models import SENSE, Camera
from apps.files.places import Place
from apps.live.events import publish
from apps.recordings import senses
from apps.recordings.models import Recording
from apps.watch.feed import Feed
from apps.watch.recorder import Recorder
from apps.zones import evidence, incidents, ledger
from apps.zones.ledger import Ledger
from ml.cards import Model
from ml.detection.boxes import Boxes, Pixels
from ml.errors import BadInputError
from ml.excavation import guard, scene, spotting, zones
from ml.excavation.health import LONGEST_BLINK_S, Health
from ml.excavation.rules import Incident
from ml.media import pictures, video
from ml.media.streams import Stream

_WRITE_EVERY_S = 3
_UNSEEN_PICTURE_EVERY_S = 10
_RECORDING_S = 24 * 3600
_HEAD_START_S = LONGEST_BLINK_S - 1.5  # a short dig needs a look at least every 1.5 s

Later = Callable[[Camera, Callable[[], None]], object]


class Spotted(NamedTuple):
    taken_ts: float
    frame: VideoFrame
    stream: Stream
    pixels: Pixels
    changed: Pixels


class Post:
    """`later` makes clips, and `aside` stores pictures, each where it holds up no camera."""

    def __init__(self, camera: Camera, model: Model, later: Later, aside: Later) -> None:
        self.aside, self.is_picturing, self.has_failed = partial(aside, camera), False, False
        self.camera, self.later, self.model = camera, later, model
        self.guard = guard.Guard(guard.eyes(self.model), [])
        self.health = Health(_stored_view(camera))
        self.ledger = Ledger()
        self.sights = evidence.memory()
        self.saved_view, self.condition = self.health.anchor, camera.condition
        self.going: set[Incident] = set()
        self.unfilmed: list[tuple[Alert, Incident, float, Stream]] = []
        self.tried_ts = self.looked_ts = self.due_ts = self.pictured_ts = self.written_ts = 0.0
        self.owes_a_write = True
        self.lags_s: list[float] = []  # of each look that is not written yet
        self.zones: list[zones.Zone] = []
        self.recorder: Recorder | None = None
        self.feed = Feed(camera)
        self.feed.start()

    def brief(self, camera: Camera, inspections: set[int]) -> None:
        """Take in what people have changed."""
        if not self.feed.serves(camera):
            self.feed.stopping.set()
            self.feed = Feed(camera)
            self.feed.start()
        self.zones = [zone.plain for zone in camera.zones.all()]
        if not self.zones:
            self.health.aim(None)
        elif camera.view != self.camera.view:
            self.health.aim(_stored_view(camera))
        self.camera = camera
        self._record_for(inspections)

    def use(self, model: Model) -> None:
        if model.folder != self.model.folder:
            self.write()  # under the name of the model that found it
            self.guard.switch(guard.eyes(model))
            self.model = model

    def _record_for(self, inspections: set[int]) -> None:
        if self.recorder and self.recorder.serves != inspections:
            self.recorder.stopping.set()
            self.recorder = None
        if inspections and not self.recorder:
            self.recorder = Recorder(self.camera, inspections, lambda: self.feed.newest)
            self.recorder.start()

    def is_due(self, now_ts: float) -> bool:
        newest, last_ts = self.feed.newest, max(self.tried_ts, self.looked_ts)
        return now_ts >= self.due_ts and newest is not None and newest[0] > last_ts

    @property
    def turn_ts(self) -> float:
        """When the cores fall short, cameras in which nothing stirs bear it first. So they show as
        slow before one that shows a dig has too few looks to tell."""
        is_busy = bool(self.sights) and any(cue.chance for cue in self.sights[-1].cues)
        return self.due_ts - _HEAD_START_S * is_busy

    def next_look(self) -> Callable[[], Spotted]:
        """For any thread to run. `weigh` ends it, before the next."""
        assert self.feed.newest
        self.tried_ts = self.feed.newest[0]
        self.due_ts = max(self.due_ts + scene.EVERY_S, time.time())
        return partial(_spot, self.feed, self.guard.scene.spotter)

    def weigh(self, look: Future[Spotted]) -> None:
        taken_ts, frame, self.stream, pixels, changed = look.result()
        self.looked_ts = taken_ts
        was, self.condition = self.condition, self.health.see(taken_ts, pixels)
        self.guard.rezone(zones.widened(self.zones) if self.health.is_elsewhere else self.zones)
        sight = self.guard.weigh(taken_ts, pixels, changed)
        self.sights.append(sight)
        self.ledger.add(sight, self.condition == Camera.State.WATCHING)
        self.going.update(sight.incidents)
        self.lags_s.append(time.time() - taken_ts)
        self.picture = partial(video.upright, frame, PICTURE_PX, enlarge=False)
        is_news = was != self.condition or any(x.raised_s == taken_ts for x in sight.incidents)
        if is_news or self.owes_a_write:
            self.write()
        every_s = 0.9 if snapshots.is_wanted(self.camera) else _UNSEEN_PICTURE_EVERY_S
        if taken_ts - self.pictured_ts >= every_s and not self.is_picturing:
            self.pictured_ts, self.is_picturing = taken_ts, True
            self.aside(partial(self._save_picture, self.picture(), taken_ts, sight.boxes))

    def _save_picture(self, pixels: Pixels, taken_ts: float, boxes: Boxes) -> None:
        try:
            with suppress(OSError):  # a full disk stops no watch
                snapshots.save(self.camera, pixels, taken_ts, boxes)
        finally:
            self.is_picturing = False

    def tend(self, now_ts: float) -> None:
        """A write is left to the next look, if one comes: all at once would hold looks up."""
        if self.has_failed or self.owes_a_write:
            self.write()
        self.owes_a_write = now_ts - self.written_ts >= _WRITE_EVERY_S
        self._film(now_ts - evidence.AFTER_S)

    def stop(self) -> None:
        self.feed.stopping.set()
        self._record_for(set())
        self._film(time.time())
        self.write()

    def write(self) -> None:
        """Only while this watcher holds the lease."""
        camera, self.written_ts, raised = self.camera, time.time(), []
        self.owes_a_write = False
        state: dict[str, object] = {"condition": self.condition, "cause": self.feed.cause}
        if self.lags_s:
            state |= {"seen_ts": self.looked_ts, "lag_s": round(max(self.lags_s), 3)}
        self.has_failed = bool(self.going)  # then it is tried again at once
        with transaction.atomic():
            if not Camera.objects.filter(pk=camera.pk, lease=camera.lease).update(**state):
                return
            if self.lags_s:
                recording = self._recording()
                self.ledger.write(recording, senses.version_of(self.model), None)
                for incident in self.going:
                    has_moved = self.health.is_elsewhere
                    alert, is_new = incidents.report(recording, incident, has_moved=has_moved)
                    raised += [(alert, incident)] if alert and is_new else []
                if camera.state != self.condition:
                    publish(camera.project, "camera", id=camera.pk)
        self.going, self.lags_s, self.has_failed = set(), [], False
        if taken := self.ledger.clear():
            self.aside(partial(ledger.keep, recording, taken))
        for alert, incident in raised:
            self.aside(
                partial(
                    evidence.keep_still, copy(alert), incident, self.picture(), list(self.sights)
                )
            )
            self.unfilmed.append((alert, incident, self.looked_ts, self.stream))
        self._store_view()

    def _recording(self) -> Recording:
        """Spans and watched time belong to one, though none of the video is stored."""
        camera = self.camera
        recent = Recording.objects.filter(
            sensor=camera,
            is_live=True,
            start_ts__range=(self.looked_ts - _RECORDING_S, self.looked_ts),
        )
        recording = recent.first()
        if not recording or recording.area_id != camera.area_id:
            recording = Recording(
                project=camera.project,
                sensor=camera,
                area=camera.area,
                sense=SENSE,
                is_live=True,
                start_ts=min(
                    [self.looked_ts - 0.001, *(start for start, _ in self.ledger.watched)]
                ),
                start_origin=Recording.Origin.DEVICE,
            )
        recording.name, recording.duration_s = camera.name, self.looked_ts - recording.extent[0]
        recording.save()
        return recording

    def _film(self, raised_by_ts: float) -> None:
        while self.unfilmed and self.unfilmed[0][2] <= raised_by_ts:
            alert, incident, raised_ts, stream = self.unfilmed.pop(0)
            past = video.thinned(
                stream.replay(raised_ts - evidence.BEFORE_S), evidence.CLIP_EVERY_S
            )
            reel = ((ts, video.upright(frame, PICTURE_PX, enlarge=False)) for ts, frame in past)
            self.later(self.camera, partial(evidence.keep_clip, alert, incident, raised_ts, reel))

    def _store_view(self) -> None:
        """So that a camera moved while the portal was off is noticed."""
        if self.zones and (view := self.health.anchor) is not None and view is not self.saved_view:
            self.saved_view = view
            self.aside(partial(self._save_view, self.camera.view_path, view))

    def _save_view(self, place: Place, view: Pixels) -> None:
        try:
            place.write(pictures.jpeg(view, 90))
        except OSError:
            self.saved_view = None


def _spot(feed: Feed, spotter: spotting.Spotter) -> Spotted:
    assert feed.newest and feed.stream
    (taken_ts, frame), stream = feed.newest, feed.stream
    pixels = video.upright(frame, spotting.LONGEST_PX)
    changed = spotter.see(taken_ts, pixels, partial(video.upright, frame))
    return Spotted(taken_ts, frame, stream, pixels, changed)


def _stored_view(camera: Camera) -> Pixels | None:
    with suppress(BadInputError, OSError):
        return pictures.read(io.BytesIO(camera.view_path.read()))
    return None
