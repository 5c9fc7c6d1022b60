"""Which pins are possible trip hazards, and how near each person is to a tool."""

import io
import math
from collections.abc import Iterable, Sequence

import numpy as np
import shapely
from django.db.models import Q, QuerySet
from PIL import Image

from apps.alerts import services as alerts
from apps.alerts.kinds import TRIP_HAZARD
from apps.alerts.models import Alert
from apps.live.events import publish
from apps.recordings.models import Recording
from apps.toolmaps.models import Pin, Point, Scan, Walkway

NEAR_M = 0.3  # from a walkway's edge to a tool's nearer end
ON_FLOOR_M = 0.3  # the height of its middle, which for a bucket is well up
_AROUND_M = 0.8


def every() -> QuerySet[Pin]:
    return Pin.objects.exclude(walkway=None)


def uncleared() -> QuerySet[Pin]:
    return every().filter(cleared_at=None)


def review_recording(recording: Recording) -> None:
    """Once it is uploaded, and when its date or area changes."""
    review(Scan.objects.get_or_create(project=recording.project, recording=recording)[0])


def review(scan: Scan) -> None:
    """After any change to a scan, its pins or its walkways."""
    pins = list(scan.pins.all())
    lying = {walkway.pk: lying_in(walkway, pins) for walkway in scan.walkways.all()}
    for pin in pins:
        _, nearest = min(
            ((its[pin], pk) for pk, its in lying.items() if pin in its), default=(0, None)
        )
        if nearest != pin.walkway_id:
            Pin.objects.filter(pk=pin.pk).update(walkway=nearest)
    found = list(uncleared().filter(scan=scan))
    _tell(scan, found)
    scan.pins.update(is_told=Q(pk__in=[pin.pk for pin in found]) if found else False)
    publish(scan.project, "scan", id=scan.pk)


def scanned_share(scan: Scan, outline: list[list[float]]) -> float:
    """Of a walkway's floor. The plan picture is opaque where the floor was seen."""
    assert scan.extent
    with Image.open(io.BytesIO(scan.file("plan.png").read())) as plan:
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


def lying_in(walkway: Walkway, pins: Iterable[Pin]) -> dict[Pin, float]:
    """The tools on its floor or near it, each with its distance from it."""
    shape, scan = shapely.Polygon(walkway.outline), walkway.scan
    tools = {
        pin: at for pin in pins if not (pin.is_person or pin.is_rejected) and (at := pin.plan_m)
    }
    far_m = {pin: shape.distance(shapely.Point(at[:2])) for pin, at in tools.items()}
    near = {pin: far for pin, far in far_m.items() if far <= NEAR_M + pin.length_m / 2}
    if not near or scan.floor_m2 is None:
        return near
    ground = np.load(io.BytesIO(scan.file("ground.npy").read()))
    ground = ground[shapely.contains_xy(shape.buffer(NEAR_M), *ground[:, :2].T)]
    return {pin: far for pin, far in near.items() if _height_m(tools[pin], ground) <= ON_FLOOR_M}


def _height_m(at: Point, ground: np.ndarray) -> float:
    """Over the walkway's own floor thereabouts. Where none was seen, over the scan's."""
    around = ground[np.linalg.norm(ground[:, :2] - at[:2], axis=1) < _AROUND_M, 2]
    return min(at[2], at[2] - np.quantile(around, 0.2)) if len(around) else at[2]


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
    elif not all(pin.is_told for pin in found):
        alerts.raise_alert(
            scan.project, kind=TRIP_HAZARD, source=recording.source, is_alarm=False, **facts
        )
