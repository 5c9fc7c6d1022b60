"""Live sound: a few seconds at a time, known by the moment at which they start.

Chunks may come late, twice or out of order. Those that lie close together make one recording.
"""

import time

from django.core.exceptions import ValidationError
from django.db import transaction

from apps.files import scratch
from apps.jobs import services as jobs
from apps.jobs.models import Job
from apps.live.events import publish
from apps.recordings import pieces, senses
from apps.recordings.models import Piece, Recording, Sensor
from ml.errors import BadInputError
from ml.media import audio
from ml.media.audio import SAMPLE_RATE_HZ, Samples
from ml.media.limits import MAX_DURATION_S

MAX_CHUNK_S = 60
_SAME_RECORDING_GAP_S = 120
# A slow network looks just like a slow clock, so a small offset is left uncorrected.
_LEAST_OFFSET_S = 10
_SAME_CLOCK_S = 60
_MOST_AGE_S = 366 * 86400


def receive(
    sensor: Sensor, content: bytes, start_ts: float, sent_ts: float | None = None
) -> tuple[Piece, bool]:
    """The chunk's piece, and whether it is new. Both times are on the device's clock."""
    now, number = time.time(), round(start_ts * 1000)
    offset_s = 0 if sent_ts is None else now - sent_ts
    if not now - _MOST_AGE_S < start_ts + offset_s < now + _SAME_CLOCK_S:
        raise ValidationError(
            "`start` is in the future, or over a year ago. "
            "Set the device's clock, or send `sent` too."
        )
    samples = _decode(content)
    flac, duration_s = pieces.encode(samples), len(samples) / SAMPLE_RATE_HZ
    with transaction.atomic():
        Sensor.objects.filter(pk=sensor.pk).update(last_chunk_ts=now)
        for known in Piece.objects.filter(number=number, recording__sensor=sensor):
            # A clock that starts again at each boot gives new sound an old number.
            is_same_clock = abs(known.recording.clock_offset_s - offset_s) <= _SAME_CLOCK_S
            if is_same_clock or pieces.stored(known) == flac:
                return known, False
        recording = _recording_for(sensor, start_ts, duration_s, offset_s)
        at = start_ts + recording.clock_offset_s
        first, last = min(recording.extent[0], at), max(recording.extent[1], at + duration_s)
        recording.start_ts, recording.duration_s = first, last - first
        recording.size += len(flac)
        recording.save()
        piece = pieces.store(recording, number, at, len(samples), flac)
        title, task = f"Analyse sound from {sensor}", senses.CHUNK_TASKS[recording.sense]
        jobs.enqueue(sensor.project, title, task, Job.Queue.LIVE, piece_id=piece.pk, arrived_ts=now)
        publish(sensor.project, "sensor", id=sensor.pk)
    return piece, True


def _decode(content: bytes) -> Samples:
    with scratch.folder() as folder:
        (path := folder / "chunk").write_bytes(content)
        try:
            samples = audio.read(path, MAX_CHUNK_S + 1)
        except BadInputError as error:
            raise ValidationError(str(error)) from error
    if len(samples) < SAMPLE_RATE_HZ // 10:
        raise ValidationError("A chunk must last at least 0.1 seconds.")
    return samples


def _recording_for(
    sensor: Sensor, start_ts: float, duration_s: float, offset_s: float
) -> Recording:
    """A recording keeps the offset of its first chunk, so that network delay opens no gaps.

    Delay only ever adds to an offset, so one that has fallen means that the clock was set.
    """
    near = Recording.objects.filter(
        sensor=sensor,
        area=sensor.area,
        is_live=True,
        is_emptied=False,
        start_ts__gt=start_ts + offset_s - MAX_DURATION_S,
        clock_offset_s__range=(offset_s - _SAME_CLOCK_S, offset_s + _LEAST_OFFSET_S),
    )
    for recording in near:
        (first, last), at = recording.extent, start_ts + recording.clock_offset_s
        is_close = (
            at - last < _SAME_RECORDING_GAP_S and first - at - duration_s < _SAME_RECORDING_GAP_S
        )
        if is_close and max(last, at + duration_s) - min(first, at) <= MAX_DURATION_S:
            return recording
    offset_s = offset_s if abs(offset_s) > _LEAST_OFFSET_S else 0
    recording = Recording.objects.create(
        project=sensor.project,
        name=sensor.name,
        area=sensor.area,
        sensor=sensor,
        is_live=True,
        start_ts=start_ts + offset_s,
        start_origin=Recording.Origin.DEVICE,
        clock_offset_s=offset_s,
    )
    publish(sensor.project, "recording", id=recording.pk)
    return recording
