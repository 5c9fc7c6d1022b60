"""The sound jobs. Only workers import this module."""

from pathlib import Path

from apps.activity import sound_rules
from apps.alerts.models import Alert
from apps.jobs.leases import Lease
from apps.jobs.models import Job
from apps.live.events import publish
from apps.recordings import findings, pieces, senses, services
from apps.recordings.models import Piece, Recording, Sensor
from ml.media import audio
from ml.sound import analyse

ALARM_WITHIN_S = 300
_EVIDENCE_S = 60


def analyse_recording(lease: Lease, recording_id: int) -> None:
    """From the start every time. Each stretch is one transaction, and replaces what it covers."""
    recording = services.for_job(lease.job, recording_id)
    with recording.original.local() as path:
        _analyse(lease, recording, path)


def _analyse(lease: Lease, recording: Recording, path: Path) -> None:
    if not recording.is_live:
        header = audio.probe(path)
        with lease.commit():
            services.note_header(recording, header)
    if recording.start_ts is None:
        return
    model = senses.model_in_use(recording.sense)
    start_ts, end_ts = recording.extent
    is_file = not recording.is_live
    tape = audio.blocks(path) if is_file else pieces.Tape(recording, start_ts, end_ts).blocks()
    done_s = 0.0
    for number, stretch in enumerate(analyse.listener(model).stream(tape)):
        flac = pieces.encode(stretch.samples) if is_file else b""
        found = [span.shifted(start_ts) for span in stretch.spans]
        at, done_s = start_ts + stretch.start_s, stretch.end_s
        with lease.commit(min(1, done_s / max(recording.duration_s, done_s))):
            if is_file:
                pieces.store(recording, number, at, len(stretch.samples), flac)
                if done_s > recording.duration_s:  # the header gave no length, or too short a one
                    services.note(recording, duration_s=done_s)
            findings.clear_earlier(recording, lease.job.lease, at, start_ts + done_s)
            findings.add_spans(recording, found, senses.version_of(model), lease.job.lease)
            findings.add_coverage(
                recording, [(start_ts + a, start_ts + b) for a, b in stretch.heard]
            )
            publish(recording.project, "spans", recording=recording.pk)
            if sound_rules.concerns(recording, found):
                sound_rules.review(recording)
    with lease.commit():
        if is_file:
            services.note(recording, duration_s=done_s)
        sound_rules.review(recording)


def analyse_chunk(lease: Lease, piece_id: int, arrived_ts: float) -> None:
    """Hear the chunk with the sound on either side of it, so that spans run on across chunks."""
    if not (piece := Piece.objects.select_related("recording").filter(pk=piece_id).first()):
        return
    recording = piece.recording
    model = senses.model_in_use(recording.sense)
    start_ts, end_ts = pieces.unbroken_around(piece, analyse.CONTEXT_S)
    tape = pieces.Tape(recording, start_ts, end_ts)
    earlier = [s.shifted(-start_ts) for s in findings.found_between(recording, start_ts, end_ts)]
    own = (piece.start_ts - start_ts, piece.end_ts - start_ts)
    stretch = analyse.listener(model).resume(tape.read(0, tape.length), own, earlier)
    found = [span.shifted(start_ts) for span in stretch.spans]
    with lease.commit():
        if not (current := Recording.objects.filter(pk=recording.pk).first()):
            return
        findings.add_spans(current, found, senses.version_of(model), None)
        findings.add_coverage(current, [(start_ts + a, start_ts + b) for a, b in stretch.heard])
        if stretch.heard:
            sensor = Sensor.objects.filter(pk=current.sensor_id or 0)
            sensor.exclude(last_signal_ts__gt=piece.end_ts).update(last_signal_ts=piece.end_ts)
        if not piece.is_kept:
            _drop_heard(current, piece.start_ts - analyse.CONTEXT_S)
        publish(current.project, "spans", recording=current.pk)
        if sound_rules.concerns(current, found):
            is_fresh = arrived_ts - piece.end_ts < ALARM_WITHIN_S
            sound_rules.review(current, live_since_ts=start_ts if is_fresh else None)


def _drop_heard(recording: Recording, before_ts: float) -> None:
    """While the disk is nearly full, live sound is kept only if it is an alert's evidence."""
    spent = Piece.objects.filter(recording=recording, is_kept=False, end_ts__lt=before_ts)
    alerts = Alert.objects.filter(source=recording.source, state__in=Alert.UNCLOSED)
    for alert in alerts:
        spent = spent.exclude(end_ts__gt=alert.start_ts, start_ts__lt=alert.start_ts + _EVIDENCE_S)
    waiting = Job.objects.filter(queue=Job.Queue.LIVE, state__in=Job.UNFINISHED)
    unheard = [each.get("piece_id", 0) for each in waiting.values_list("arguments", flat=True)]
    pieces.drop(spent.exclude(pk__in=unheard))
