"""Analyses uploaded video. Only workers import this module."""

import time
from pathlib import Path

from apps.alerts import services as alerts
from apps.alerts.models import Alert
from apps.cameras import snapshots
from apps.cameras.models import Camera
from apps.jobs.leases import Lease
from apps.live.events import publish
from apps.permits import cover
from apps.recordings import findings, senses, services
from apps.recordings.models import Recording
from apps.zones import evidence, incidents, ledger
from apps.zones.ledger import Ledger
from ml.detection.boxes import Pixels
from ml.errors import BadInputError
from ml.excavation import analyse, health, scene, zones
from ml.excavation.guard import Sight
from ml.excavation.rules import Incident
from ml.media import video
from ml.media.reel import Reel

_PICTURE_PX = 800
_WRITE_EVERY_S = 2


def analyse_recording(lease: Lease, recording_id: int) -> None:
    recording = services.for_job(lease.job, recording_id)
    if not (camera := Camera.objects.filter(pk=recording.sensor_id or 0).first()):
        raise BadInputError("Its camera has been removed, and with it the zones to look in.")
    with recording.original.local() as path:
        _analyse(lease, recording, camera, path)


def _analyse(lease: Lease, recording: Recording, camera: Camera, path: Path) -> None:
    header = video.probe(path)
    picture, plain = _first_picture(path), [zone.plain for zone in camera.zones.all()]
    if not (plain or camera.sealed) or not snapshots.exists(camera):
        snapshots.save(camera, picture, None)
    has_moved = not health.is_same_view(snapshots.pixels(camera), picture)
    with lease.commit():
        services.note_header(recording, header)
        cover.forget(recording)
        publish(camera.project, "camera", id=camera.pk)
    if recording.start_ts is not None:
        _Review(lease, recording, path, has_moved).run(zones.widened(plain) if has_moved else plain)


def _first_picture(path: Path) -> Pixels:
    """Past a fade from black, if there is one."""
    for time_s, frame in video.frames(path, 1):
        picture = video.upright(frame, _PICTURE_PX, enlarge=False)
        if time_s > 30 or not health.is_dark(picture):
            break
    return picture


class _Review:
    """One pass over a file, from its start. It replaces what earlier passes found."""

    def __init__(self, lease: Lease, recording: Recording, path: Path, has_moved: bool) -> None:
        self.lease, self.recording, self.has_moved = lease, recording, has_moved
        self.model, self.zero_ts = senses.model_in_use(recording.sense), recording.extent[0]
        self.ledger, self.sights = Ledger(self.zero_ts), evidence.memory()
        self.looks = video.Reading(path, scene.EVERY_S)
        self.reel = Reel(path, evidence.CLIP_EVERY_S, _PICTURE_PX)
        self.going: set[Incident] = set()
        self.known: set[Incident] = set()  # with an alert; the permitted are checked at each look
        self.alerts: set[Alert] = set()
        self.written_s, self.written_at = 0.0, time.monotonic()

    def run(self, watched: list[zones.Zone]) -> None:
        try:
            for sight in analyse.sights(self.looks.frames(), self.model, watched):
                self._see(sight)
        except BadInputError:
            self._write()  # what came before the damage stands
            raise
        self._write()
        with self.lease.commit():
            services.note(self.recording, duration_s=self.looks.read_s)
            earlier = Alert.objects.filter(source=self.recording.source, state__in=Alert.UNCLOSED)
            for alert in earlier.exclude(pk__in=[each.pk for each in self.alerts]):
                alerts.withdraw(
                    alert, "With the zones and permits as they are now, the video does not show it."
                )

    def _see(self, sight: Sight) -> None:
        self.sights.append(sight)
        self.ledger.add(sight, not health.is_dark(sight.pixels))
        self.going.update(sight.incidents)
        if self.going - self.known or time.monotonic() - self.written_at > _WRITE_EVERY_S:
            self._write()

    def _write(self) -> None:
        recording, analysis, read_s = self.recording, self.lease.job.lease, self.looks.read_s
        with self.lease.commit(min(1, read_s / max(recording.duration_s, 1))):
            if read_s > recording.duration_s:
                services.note(recording, duration_s=read_s)
            edges = self.zero_ts + self.written_s, self.zero_ts + read_s
            findings.clear_earlier(recording, analysis, *edges)
            self.ledger.write(recording, senses.version_of(self.model), analysis)
            reported = [
                (incidents.report(recording, each, self.zero_ts, self.has_moved)[0], each)
                for each in self.going
            ]
        ledger.keep(recording, self.ledger.clear())
        for alert, incident in reported:
            if alert and alert not in self.alerts:
                self.alerts.add(alert)
                if alert.is_unclosed:
                    self._keep_evidence(alert, incident)
        self.known |= {each for alert, each in reported if alert}
        self.going, self.written_s, self.written_at = set(), read_s, time.monotonic()

    def _keep_evidence(self, alert: Alert, incident: Incident) -> None:
        raised_s = self.sights[-1].time_s
        around = self.reel.between(raised_s - evidence.BEFORE_S, raised_s + evidence.AFTER_S)
        looked = raised_s, self.sights[-1].pixels  # in case damage keeps the reel from it
        _, picture = min(around or [looked], key=lambda each: abs(each[0] - raised_s))
        evidence.keep_still(alert, incident, picture, self.sights)
        evidence.keep_clip(alert, incident, raised_s, around)
