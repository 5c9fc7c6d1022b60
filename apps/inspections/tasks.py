"""Reads an uploaded video, photo or keypoint table. Only workers import this module."""

import hashlib
import math
import time
from collections.abc import Iterator
from pathlib import Path

from apps.inspections import checks, observing
from apps.inspections.models import Footage
from apps.jobs.leases import Lease
from apps.recordings import findings, senses, services
from apps.recordings.models import STEPS, Coverage
from ml import tables
from ml.detection.boxes import Pixels
from ml.errors import BadInputError
from ml.media import clips, pictures, video
from ml.media.containers import Header
from ml.pose import footage as pose
from ml.pose import keypoints, optional, stored
from ml.pose.skeletons import Poses

PHOTO_S = 1.0  # a span needs some length
_PREVIEW_PX, _PREVIEW_EVERY_S = 1280, 1 / 15
_REPORT_EVERY_S = 1


def analyse_recording(lease: Lease, recording_id: int) -> None:
    recording = services.for_job(lease.job, recording_id)
    with recording.original.local() as path:
        try:
            _Reading(lease, Footage.objects.get(recording=recording), path).run()
        except BadInputError as error:
            raise BadInputError(str(error).replace(str(path), recording.name)) from error


class _Reading:
    """It can be marked as soon as it can be shown, while its skeletons are still being found."""

    def __init__(self, lease: Lease, footage: Footage, path: Path) -> None:
        self.lease, self.footage, self.recording = lease, footage, footage.recording
        self.path, self.reported_at = path, 0.0

    def run(self) -> None:
        footage = self.footage
        if not footage.sha256:
            self._open()
        if footage.is_moving:
            poses = self._poses()
            model = (
                senses.in_use(STEPS) if footage.kind == "table" or optional.is_available() else None
            )
            seen, analysis = observing.see(poses, model), self.lease.job.lease
            with self.lease.commit():
                services.note(self.recording, duration_s=poses.duration_s)
                findings.clear_earlier(self.recording, analysis, 0, math.inf)
                Coverage.objects.filter(recording=self.recording).delete()
                observing.write(footage, seen, model, (0, poses.duration_s), analysis)

    def _open(self) -> None:
        kind, header = self._prepare()
        with self.path.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        with self.lease.commit():
            services.note_header(self.recording, header)
            self.footage.kind, self.footage.sha256 = kind, sha256
            self.footage.save(update_fields=["kind", "sha256"])
            checks.recheck_users(self.recording)

    def _prepare(self) -> tuple[str, Header]:
        if tables.is_table(self.recording.name):
            poses = self._keep(keypoints.from_table(self.path))
            return Footage.Kind.TABLE, Header(poses.duration_s, {})
        try:
            photo = pictures.shrunk(pictures.read(self.path), _PREVIEW_PX)
        except pictures.NotAPictureError:
            header = video.probe(self.path)
            if not video.plays_in_browsers(self.path):
                with self.footage.converted.draft() as path:
                    clips.write(path, self._pictures(header))
            return Footage.Kind.VIDEO, header
        self.footage.photo.write(pictures.jpeg(photo))
        return Footage.Kind.PHOTO, Header(PHOTO_S, pictures.tags(self.path))

    def _pictures(self, header: Header) -> Iterator[tuple[float, Pixels]]:
        thinned = video.frames(self.path, _PREVIEW_EVERY_S)
        for number, (time_s, frame) in enumerate(thinned):
            self._report(time_s / (header.duration_s or math.inf))
            yield time_s if number else 0, video.upright(frame, pose.LONGEST_PX, enlarge=False)

    def _poses(self) -> Poses:
        if self.footage.skeletons.exists():
            return self.footage.poses(self.recording.duration_s)
        poses = optional.from_video(self.path, self._report)
        return self._keep(poses) if optional.is_available() else poses

    def _keep(self, poses: Poses) -> Poses:
        with self.lease.commit():
            with self.footage.skeletons.draft() as path:
                stored.save(path, poses)
            services.note(self.recording, duration_s=poses.duration_s)
            self.footage.people = int(poses.people.max(initial=0))
            self.footage.save(update_fields=["people"])
        return poses

    def _report(self, share: float) -> None:
        if time.monotonic() - self.reported_at >= _REPORT_EVERY_S:
            self.reported_at = time.monotonic()
            self.lease.report(min(share, 1))
