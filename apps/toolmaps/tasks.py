"""Makes a scan's map and pins. Only workers import this module."""

import math
import uuid
from collections.abc import Callable
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
from PIL import Image

from apps.files import scratch
from apps.files.discarding import discard
from apps.jobs.leases import Lease
from apps.recordings import senses
from apps.recordings import services as recordings
from apps.recordings.models import TOOLS
from apps.toolmaps import exports, hazards, services
from apps.toolmaps.models import Pin, Scan
from ml.errors import BadInputError
from ml.media import clouds, pictures, scans
from ml.pose import heads
from ml.tools import analyse, drawing, maps
from ml.tools.classes import PERSON, kind

SHOWN_POINTS = 120_000
_PHOTO_PX = 1280
_SAME_M, _SAME_PX = 0.1, 20

Progress = Callable[[float], None]


def analyse_recording(lease: Lease, recording_id: int) -> None:
    recording = recordings.for_job(lease.job, recording_id)
    scan = Scan.objects.get(recording=recording)

    def report(share: float) -> None:
        lease.report(0.85 * share)

    with (
        recording.original.local() as path,
        scratch.folder() as work,
        analyse.opened(path, recording.name, work) as source,
    ):
        scan.kind, scan.notes = source.kind, source.notes
        found, its_map = (_of_cloud if source.cloud else _searched)(scan, source, report)
    _draw(scan, its_map)
    with lease.commit():
        scan.save()
        _replace_pins(scan, found)
        for walkway in scan.walkways.all() if its_map else ():
            walkway.scanned = hazards.scanned_share(scan, walkway.outline)
            walkway.save()
        hazards.review(Scan.objects.get(pk=scan.pk))
        _tidy(scan, {str(pin.key) for pin in scan.pins.all()})


def _of_cloud(scan: Scan, source: scans.Scan, report: Progress) -> tuple[list[Pin], maps.Map]:
    assert source.cloud
    cloud = clouds.read(source.cloud, report)
    scan.up, scan.points = scan.up or maps.up_of(cloud), cloud.count
    return [], maps.of_cloud(cloud, maps.AXES[scan.up])


def _searched(
    scan: Scan, source: scans.Scan, report: Progress
) -> tuple[list[Pin], maps.Map | None]:
    model, fusion = senses.model_in_use(TOOLS), maps.Fusion()
    survey = analyse.survey(source, model, report, take=fusion.take)
    if len(survey.pins) > services.MOST_PINS:
        raise BadInputError(f"It has over {services.MOST_PINS} tools. Scan less at a time.")
    scan.model, scan.sought = senses.version_of(model).version, model.card.labels
    scan.frames, scan.notes, scan.points = len(survey.frames), survey.notes, fusion.count
    pins = []
    sightings = [each for pin in survey.pins if pin.label != PERSON for each in pin.sightings]
    by_frame = sorted(survey.pins, key=lambda pin: pin.best.frame)
    for frame, its in groupby(by_frame, lambda pin: pin.best.frame):
        report(1)
        view = source.shots[frame].read()
        tools = [each.tool.box for each in sightings if each.frame == frame]
        pixels = heads.blurred(view.pixels, tools=np.reshape(tools, (-1, 4)))
        for found in its:
            position = None if found.position is None else found.position.round(4).tolist()
            pin = Pin(
                project=scan.project,
                scan=scan,
                **dict.fromkeys(("label", "found_label"), found.label),
                **dict.fromkeys(("position_m", "found_position_m"), position),
                score=round(found.score, 3),
                uncertainty_m=found.uncertainty_m,
                length_m=found.best.length_m,
                sightings=len(found.sightings),
                frame=view.name,
                box=(found.best.tool.box * view.scale).round(1).tolist(),
            )
            _keep_pictures(pin, *drawing.evidence(pixels, found.best.tool))
            pins.append(pin)
    return sorted(pins, key=lambda pin: (pin.is_person, -(pin.score or 0))), fusion.map(source.up)


def _keep_pictures(pin: Pin, photo: Any, heat: Any) -> None:
    pin.picture("photo").write(pictures.jpeg(pictures.shrunk(photo, _PHOTO_PX)))
    if pin.label != PERSON:
        pin.picture("heat").write(pictures.jpeg(heat))


def _draw(scan: Scan, its: maps.Map | None) -> None:
    if not its:
        scan.notes += ["No frame has any depth within reach, so there is no map."] * (
            scan.kind != "photos"
        )
        return
    if scan.to_plan and scan.walkways.exists():
        _carry_walkways(scan, its)
    plan, extent = drawing.plan(its)
    points, colours = maps.thinned(its, SHOWN_POINTS)
    points, scan.colours = drawing.by_colour(points, drawing.coloured(points, colours))
    scan.analysis, scan.to_plan, scan.extent = uuid.uuid4(), its.to_plan.tolist(), extent.tolist()
    seen = (plan[..., 3] == 255).mean() * (extent[2:] - extent[:2]).prod()
    scan.floor_m2 = round(float(seen), 2) if its.has_floor else None
    rows = exports.rows(its.points, drawing.coloured(its.points, its.colours))
    with scan.folder.draft() as folder:
        folder.mkdir()
        Image.fromarray(plan).save(folder / "plan.png")
        np.save(folder / "ground.npy", maps.ground(its))
        points.T.astype("<f4").tofile(folder / "cloud.bin")
        np.save(folder / "points.npy", rows)


def _carry_walkways(scan: Scan, its: maps.Map) -> None:
    """They are drawn in the old plan's axes, so the new map takes those."""
    old = np.array(scan.to_plan)
    move = old @ np.linalg.inv(its.to_plan)
    its.points[:] = its.points @ move[:3, :3].T + move[:3, 3]
    its.to_plan[:] = old


def _replace_pins(scan: Scan, found: list[Pin]) -> None:
    """People's pins stay. One that is found again keeps its number, so links to it hold."""
    earlier, number = list(scan.pins.all()), services.next_number(scan)
    for pin in found:
        same = min(earlier, key=partial(_unlikeness, pin), default=None)
        same = same if same and _unlikeness(pin, same) < 1 else None
        if not same:
            pin.number, number = number, number + 1
        else:
            earlier.remove(same)
            pin.pk, pin.number, pin.is_told = same.pk, same.number, same.is_told
        if not (same and same.is_touched):
            pin.save()
    scan.pins.filter(pk__in=[pin.pk for pin in earlier if not pin.is_touched]).delete()


def _unlikeness(new: Pin, old: Pin) -> float:
    """Under 1 if they are one thing. A rejection hides no other kind of tool."""
    is_alike = kind(new.label) == kind(old.found_label or old.label)
    if not is_alike and (old.is_rejected or old.is_person or new.is_person):
        return 1
    if new.position_m and (position := old.found_position_m or old.position_m):
        return math.dist(position, new.position_m) / _SAME_M
    if old.box and new.box and old.frame == new.frame:
        return math.dist(old.box, new.box) / _SAME_PX
    return 1


def _tidy(scan: Scan, keys: set[str]) -> None:
    """Earlier maps, and the pictures of pins that are gone."""
    home = scan.recording.folder
    tops = {home / each.within(home).partition("/")[0] for each in home.files()}
    discard(*(each for each in tops if each.name.startswith("map-") and each != scan.folder))
    discard(*(x for x in (home / "pins").files() if x.name.rpartition("-")[0] not in keys))
