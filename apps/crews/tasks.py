"""The jobs for wearables' files and streams. Only workers import this module."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np
from django.core.exceptions import ValidationError

from apps.crews import alerting, samples, slots, streaming
from apps.crews.models import Wearer, Wearing
from apps.files import scratch
from apps.jobs.leases import Lease, LeaseLostError
from apps.live.events import publish
from apps.recordings import findings, senses, services, start_time
from apps.recordings.models import MOTION, Recording, Span, personal
from apps.web import times
from ml import spans
from ml.errors import BadInputError
from ml.media.sensors import preview, reading, sheets, streams
from ml.media.sensors.streams import Stream
from ml.media.sensors.vocabulary import ACC, Corrections
from ml.motion import analyse, falls
from ml.motion import wearing as worn

_CONTEXT_S = 1800  # in which to find the walking that shows how it is worn
_STOPPED_S = 15


@personal()
def analyse_recording(lease: Lease, recording_id: int) -> None:
    """What is wrong with the file goes on its own row, because every member can read a job's."""
    recording = services.for_job(lease.job, recording_id)
    wearing = Wearing.objects.select_related("wearer").get(recording=recording)
    wearing.preview, wearing.problem, wearing.unwatched = None, "", ""
    recorded, found, falls_s = None, list[spans.Span](), list[float]()
    start_ts = recording.suggested_start_ts or recording.start_ts
    try:
        recorded = _read(recording, wearing)
        start_ts = start_ts or _moment(recorded.start)
        model = senses.model_in_use(MOTION)
        watch = analyse.watch(recorded.streams, model)
        wearing.unwatched, falls_s = watch.unwatched, watch.falls_s
        analyse.check(recorded.streams, model)
        if wearing.is_confirmed and start_ts:
            found = analyse.activities(recorded.streams, model)
    except BadInputError as error:
        wearing.problem = str(error)
    with lease.commit():
        wearing.save()
        if recording.start_ts:
            _rewrite(wearing, *recording.extent, [])
        is_given = bool(recording.suggested_start_ts or recording.start_origin == "given")
        origin = Recording.Origin.GIVEN if is_given else Recording.Origin.DEVICE
        duration_s = recorded.duration_s if recorded else 0
        services.note(recording, start_ts=start_ts, start_origin=origin, duration_s=duration_s)
        if start_ts and wearing.is_confirmed:
            _rewrite(wearing, *recording.extent, [span.shifted(start_ts) for span in found])
            alerting.withdraw_falls(recording, [start_ts + each for each in falls_s])
            for fall_s in falls_s:
                alerting.fall(wearing.wearer, recording, start_ts + fall_s)
        if wearing.is_confirmed and not (wearing.problem and wearing.unwatched):
            _remember(wearing)
        publish(recording.project, "crews")


def _read(recording: Recording, wearing: Wearing) -> reading.Recorded:
    """Fills in the preview as far as it gets."""
    with (
        recording.original.local() as path,
        scratch.folder() as work,
        sheets.opened(path, recording.name, work) as found,
    ):
        wearing.preview = preview.of_sheets(found)
        known = wearing.wearer.devices.get(wearing.preview["layout"])
        if wearing.corrections is None and known is not None:
            wearing.corrections, wearing.is_confirmed = known, True
        given = Corrections(**wearing.corrections or {})
        recorded = reading.read(found, given, usual=wearing.wearer.position)
    wearing.preview |= preview.of_streams(recorded)
    return recorded


def streams_of(recording: Recording, start_s: float, end_s: float) -> list[Stream]:
    """At least that much of it, in seconds from its start."""
    wearing, zero_ts = Wearing.objects.get(recording=recording), recording.extent[0]
    if not recording.is_live:
        return _read(recording, wearing).streams
    first_ts, stream = _stream(wearing.wearer, zero_ts + start_s, zero_ts + end_s)
    return [replace(stream, times_s=stream.times_s + first_ts - zero_ts)] if stream else []


def _remember(wearing: Wearing) -> None:
    if wearing.preview and wearing.preview.get("sensors"):
        wearer = Wearer.objects.get(pk=wearing.wearer_id)
        wearer.devices[wearing.preview["layout"]] = wearing.corrections
        wearer.save(update_fields=["devices"])


def _moment(start: datetime | None) -> float | None:
    with suppress(ValidationError):
        if start and start.year >= start_time.EARLIEST_YEAR:
            moments = [start.timestamp()] if start.tzinfo else times.readings(start)
            services.check_start(moments[0])
            return moments[0] if len(moments) == 1 else None
    return None


@personal()
def analyse_streams(lease: Lease, falls: list[list[Any]], work: list[list[Any]]) -> None:
    """Each item is a day's row, and the first and last moments that are new."""
    faults = []
    for look, items in ((_for_falls, falls), (_for_work, work)):
        for pk, start_ts, end_ts in items:
            if day := Wearing.objects.select_related("wearer", "recording").filter(pk=pk).first():
                try:
                    look(lease, day, start_ts, end_ts)
                except LeaseLostError:
                    raise
                except Exception as fault:  # which must not hide another wearer's fall
                    faults.append(fault)
                    Wearer.objects.filter(pk=day.wearer_id).update(unwatched="its analysis failed")
    if faults:
        raise faults[0]


def _for_falls(lease: Lease, day: Wearing, start_ts: float, end_ts: float) -> None:
    """An impact waits for the stillness after it, unless the stream has stopped."""
    wearer, reach_s = day.wearer, falls.BEFORE_S + falls.AFTER_S + 2
    zero_ts, stream = _stream(wearer, start_ts - reach_s, end_ts + reach_s)
    if not stream:
        return
    # What even a narrow device shows is worth an alarm.
    watch = analyse.watch([stream], senses.model_in_use(MOTION), checks_range=False)
    is_stopped = time.time() - (wearer.last_batch_ts or 0) > _STOPPED_S
    ripe_s = np.inf if is_stopped else stream.times_s[-1] - falls.AFTER_S
    unwatched = day.unwatched or watch.unwatched
    with lease.commit():
        if not (current := Wearing.objects.filter(pk=day.pk).first()):
            return
        assert day.recording
        for fall_s in watch.falls_s:
            if fall_s <= ripe_s:
                alerting.fall(wearer, day.recording, zero_ts + fall_s)
            else:
                current.new_to_falls = streaming.widened(
                    current.new_to_falls, [zero_ts + fall_s] * 2
                )
                current.save(update_fields=["new_to_falls"])
        if unwatched != wearer.unwatched:
            Wearer.objects.filter(pk=wearer.pk).update(unwatched=unwatched)
            publish(wearer.project, "crews")


def _for_work(lease: Lease, day: Wearing, start_ts: float, end_ts: float) -> None:
    """It goes back over enough to see that a device was put down."""
    zero_ts, stream = _stream(day.wearer, start_ts - _CONTEXT_S, end_ts + _CONTEXT_S)
    if not stream:
        return
    found, problem = [], ""
    try:
        found = analyse.activities([stream], senses.model_in_use(MOTION))
    except BadInputError as error:
        problem = str(error)
    first, last = times.day_bounds(times.local(start_ts).date())
    first = max(first, start_ts - worn.STILL_FOR_S - 30)
    last = min(last, end_ts + worn.STILL_FOR_S + 30)
    with lease.commit():
        unwatched = day.unwatched or falls.too_narrow(stream)
        if Wearing.objects.filter(pk=day.pk).update(problem=problem, unwatched=unwatched):
            _rewrite(day, first, last, [span.shifted(zero_ts) for span in found])


def _stream(wearer: Wearer, start_ts: float, end_ts: float) -> tuple[float, Stream | None]:
    """With the moment of its 0 s. It runs on across midnight."""
    near = (start_ts - 26 * 3600, end_ts)
    days = Wearing.objects.filter(
        wearer=wearer, recording__is_live=True, recording__start_ts__range=near
    )
    recordings = [
        day.recording
        for day in days.order_by("recording__start_ts").select_related("recording__project")
    ]
    parts = [
        rows for each in recordings if each for rows in samples.between(each, start_ts, end_ts)
    ]
    rows, zero_ts = np.vstack([np.zeros((0, 4)), *parts]), float(int(start_ts))
    if len(rows) < 2:
        return zero_ts, None
    stream = Stream(ACC, wearer.position, rows[:, 0] - zero_ts, rows[:, 1:].astype(np.float32), "g")
    return zero_ts, streams.scaled(stream)


def _rewrite(wearing: Wearing, start_ts: float, end_ts: float, found: Sequence[spans.Span]) -> None:
    """That stretch of the recording becomes what was found in it."""
    recording, stretch = wearing.recording, [(start_ts, end_ts)]
    assert recording
    earlier = Span.objects.filter(recording=recording, end_ts__gt=start_ts, start_ts__lt=end_ts)
    kept = [
        replace(span, start_s=first, end_s=last)
        for some, cut in (
            (map(findings.as_found, earlier), spans.subtract),
            (found, spans.intersect),
        )
        for span in some
        for first, last in cut([(span.start_s, span.end_s)], stretch)
        if last - first > 0.1
    ]
    earlier.delete()
    findings.add_spans(recording, kept, senses.version_of(senses.model_in_use(MOTION)), None)
    slots.refresh(wearing.wearer, start_ts, end_ts)
