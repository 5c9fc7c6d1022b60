"""Which pins are possible trip hazards, and how near each person is to a tool."""

import math
from collections.abc import Sequence

import numpy as np
import shapely
from django.db.models import QuerySet
from PIL import Image

from apps.alerts import services as alerts
from apps.alerts.kinds import TRIP_HAZARD
from apps.alerts.models import Alert
from apps.live.events import publish
from apps.recordings.models import Recording
from apps.toolmaps.models import Pin, Scan, Walkway

NEAR_M = 0.3  # from a walkway's edge to a tool's nearer end
ON_FLOOR_M = 0.3  # the height of its middle, which for a bucket is well up


def uncleared() -> QuerySet[Pin]:
    return Pin.objects.filter(cleared_at=None).exclude(walkway=None)


def review_recording(recording: Recording) -> None:
    """Once it is uploaded, and when its date or area changes."""
    review(Scan.objects.get_or_create(project=recording.project, recording=recording)[0])


def review(scan: Scan) -> None:
    """After any change to a scan, its pins or its walkways."""
    shapes = {walkway: shapely.Polygon(walkway.outline) for walkway in scan.walkways.all()}
    for pin in scan.pins.all():
        if (walkway := _in_the_way(pin, shapes)) != pin.walkway:
            Pin.objects.filter(pk=pin.pk).update(walkway=walkway)
    _tell(scan, list(uncleared().filter(scan=scan)))
    publish(scan.project, "scan", id=scan.pk)


def scanned_share(scan: Scan, outline: list[list[float]]) -> float:
    """Of a walkway's floor. The plan picture is opaque where the floor was seen."""
    assert scan.extent
    with Image.open(scan.file("plan.png")) as plan:
        rows, columns = np.nonzero(np.array(plan.getchannel("A"))[::-1] == 255)
        cell_m = (scan.extent[2] - scan.extent[0]) / plan.width
    x, y = (
        (cells + 0.5) * cell_m + low
        for cells, low in zip((columns, rows), scan.extent, strict=False)
    )
    shape = shapely.Polygon(outline)
    return min(round(shapely.contains_xy(shape, x, y).sum() * cell_m**2 / shape.area, 3), 1)


def nearest_tools(pins: Sequence[Pin]) -> dict[Pin, tuple[Pin, float]]:
    """For each person: a tool, and how far off it is across the floor."""
    placed = {pin: at[:2] for pin in pins if not pin.is_rejected and (at := pin.plan_m)}
    tools = [pin for pin in placed if not pin.is_person]
    return {
        person: min(((t, math.dist(at, placed[t])) for t in tools), key=lambda each: each[1])
        for person, at in placed.items()
        if person.is_person and tools
    }


def _in_the_way(pin: Pin, shapes: dict[Walkway, shapely.Polygon]) -> Walkway | None:
    """With no floor to measure from, any height counts."""
    if pin.is_person or pin.is_rejected or not (shapes and (at := pin.plan_m)):
        return None
    if pin.scan.floor_m2 is not None and at[2] > ON_FLOOR_M:
        return None
    far_m = {walkway: shape.distance(shapely.Point(at[:2])) for walkway, shape in shapes.items()}
    nearest = min(far_m, key=lambda walkway: far_m[walkway])
    return nearest if far_m[nearest] <= NEAR_M + pin.length_m / 2 else None


def _tell(scan: Scan, found: list[Pin]) -> None:
    """One item in the inbox for a scan. It comes from a file, so it sounds no alarm."""
    recording = scan.recording
    last = Alert.objects.filter(source=recording.source, kind=TRIP_HAZARD).order_by("pk").last()
    facts = {
        "title": f"{len(found)} possible trip hazard{'s' * (len(found) != 1)}",
        "summary": "In or near a walkway: "
        + ", ".join(map(str, found[:8]))
        + ", …" * (len(found) > 8),
        "place": recording.place,
        "area_id": recording.area_id,
        "start_ts": recording.start_ts,
        "end_ts": recording.start_ts,
        "link": scan.url,
    }
    if last and last.is_unclosed:
        alerts.revise(last, **facts) if found else alerts.withdraw(last, "None is left.")
    elif found and not (
        last and last.state != Alert.State.WITHDRAWN and last.summary == facts["summary"]
    ):
        alerts.raise_alert(
            scan.project, kind=TRIP_HAZARD, source=recording.source, is_alarm=False, **facts
        )
