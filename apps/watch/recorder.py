"""A thread that records one camera for its inspections, and follows the work as it goes."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import av
from django.db import connection, transaction

from apps.cameras.models import Camera
from apps.files import room
from apps.files.places import Place
from apps.inspections import filming, observing
from apps.inspections.models import Footage
from apps.projects.tenancy import inside
from apps.recordings import senses
from apps.recordings import services as recordings
from apps.recordings.models import STEPS
from ml.cards import Model
from ml.detection.boxes import Pixels
from ml.media import clips, video
from ml.pose import crew, optional, stored
from ml.pose import footage as pose

LONGEST_S = 3600  # of one recording
_SILENCE_S = 10  # with no picture for this long, a recording ends
_JUDGE_EVERY_S, _CONTEXT_S = 2, 60
_SETTLES_S = 4  # a step is named only once the model has seen what follows it
_QUALITY = 28

logger = logging.getLogger(__name__)
Newest = Callable[[], video.Timed | None]


class Recorder(threading.Thread):
    """It serves one set of inspections, so that each of its recordings belongs whole to them."""

    def __init__(self, camera: Camera, serves: set[int], newest: Newest) -> None:
        super().__init__(name=f"recorder {camera.pk}")  # no daemon: it ends its file
        self.camera, self.serves, self.newest = camera, serves, newest
        self.stopping = threading.Event()

    def run(self) -> None:
        with inside(self.camera.project):
            while not self.stopping.wait(0.1):
                try:
                    if (first := self.newest()) and time.time() - first[0] < _SILENCE_S / 2:
                        Take(self.camera, first[0]).run(self._frames(first))
                except Exception:
                    logger.exception("Recording camera %s failed", self.camera.pk)
                    self.stopping.wait(_SILENCE_S)
        connection.close()

    def _frames(self, first: video.Timed) -> Iterator[video.Timed]:
        yield (last := first)
        while not self.stopping.wait(0.01) and last[0] - first[0] < LONGEST_S:
            if (newest := self.newest()) and newest[0] > last[0]:
                if (newest[1].width, newest[1].height) != (first[1].width, first[1].height):
                    return
                yield (last := newest)
            elif abs(time.time() - last[0]) > _SILENCE_S:
                return


class Take:
    """One recording."""

    def __init__(self, camera: Camera, start_ts: float) -> None:
        observing.prepare(_model())
        self.start_ts, self.footage = start_ts, filming.begin(camera, start_ts)
        self.frames = list[crew.Frame]()
        self.recent = deque[crew.Frame](maxlen=round(_CONTEXT_S / pose.EVERY_S))
        self.judged_s = self.written_s = 0.0

    def run(self, timed: Iterator[video.Timed]) -> None:
        try:
            for frame in optional.frames(self._recorded(timed)):
                self.frames.append(frame)
                self.recent.append(frame)
                if frame.time_s - self.judged_s >= _JUDGE_EVERY_S:
                    self._judge(self.footage, _model(), frame.time_s)
            self._keep_skeletons()
        finally:
            filming.finish(self.footage.recording)

    def _recorded(self, timed: Iterator[video.Timed]) -> Iterator[tuple[float, Pixels]]:
        """A full disk ends the video, and not the watch."""
        writer, has_room, reel = None, True, _Reel(self.footage.recording.original)
        try:
            for taken_ts, frame in video.thinned(timed, pose.EVERY_S):
                pixels = video.upright(frame, pose.LONGEST_PX, enlarge=False)
                if has_room := has_room and not room.is_scarce():
                    writer = writer or clips.Writer(reel, pixels, _QUALITY, grows=True)
                    writer.add(taken_ts - self.start_ts, pixels)
                    reel.store()
                yield taken_ts - self.start_ts, pixels
        finally:
            if writer:
                with suppress(av.FFmpegError):
                    writer.close()
                reel.store()

    def _judge(self, footage: Footage, model: Model | None, now_s: float) -> None:
        zero_s, settled_s = self.recent[0].time_s, max(now_s - _SETTLES_S, self.written_s)
        poses = crew.follow(replace(each, time_s=each.time_s - zero_s) for each in self.recent)
        seen = observing.see(poses, model)
        with transaction.atomic():
            recordings.note(footage.recording, duration_s=now_s)
            observing.write(footage, seen, model, (self.written_s, settled_s), offset_s=zero_s)
        self.judged_s, self.written_s = now_s, settled_s

    def _keep_skeletons(self) -> None:
        """So that its analysis as a whole need not find them again."""
        poses = crew.follow(self.frames)
        recordings.note(self.footage.recording, duration_s=poses.duration_s or pose.EVERY_S)
        if optional.is_available():
            with suppress(OSError), self.footage.skeletons.draft() as path:
                stored.save(path, poses)
            Footage.objects.filter(pk=self.footage.pk).update(people=poses.people.max())


class _Reel:
    """A file that grows in the store. While that is down, it waits in memory."""

    def __init__(self, place: Place) -> None:
        self.place, self.stored, self.waiting = place, 0, bytearray()

    def write(self, content: bytes) -> None:
        self.waiting += content

    def store(self) -> None:
        if self.waiting:
            with suppress(OSError):
                self.place.append(self.stored, bytes(self.waiting))
                self.stored, self.waiting = self.stored + len(self.waiting), bytearray()


def _model() -> Model | None:
    return senses.in_use(STEPS) if optional.is_available() else None
