"""`siteportal analyze tools`: from a scan, a frame or photos to pins."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ml import cards
from ml.errors import BadInputError
from ml.excavation import guard
from ml.excavation.classes import POSTURES
from ml.media import archives, scans
from ml.media.depth import DepthImage, View
from ml.media.scans import Scan
from ml.tools import finding, locating, looks, pins
from ml.tools.classes import LONGEST_M, PERSON
from ml.tools.finding import Tool
from ml.tools.pins import Outlook, Pin, Sighting

BARE = "A bare cloud has no pictures to detect tools in."
_GLIMPSE = 0.6  # of the threshold: in a scan, other frames may bear a sighting out
_A_PERSON, _PERSON_M = 0.65, (0.6, 2.4)
_REPORTS_EVERY, _AHEAD = 8, 3


@dataclass(frozen=True)
class Survey:
    pins: list[Pin]
    frames: dict[int, tuple[str, float]]  # the name and scale of each that was searched
    notes: list[str]


@contextmanager
def opened(path: Path, name: str, within: Path | None = None) -> Iterator[Scan]:
    """An archive is unpacked `within` that folder."""
    if not path.exists():
        raise BadInputError("There is no such file.")
    if path.is_dir():
        yield scans.of_folder(path)
    elif archives.kind(path):
        with archives.unpacked(path, within) as folder:
            yield scans.of_folder(folder)
    else:
        yield scans.of_file(path, name)


def analyse_file(
    path: Path,
    model: cards.Model,
    min_score: float | None,
    progress: Callable[[float], None],
    method: str = locating.DEFAULT,
) -> dict[str, Any]:
    with opened(path, path.name) as scan:
        if scan.cloud:
            raise BadInputError(f"{BARE} Upload it to the portal, and pin them there.")
        found = survey(scan, model, progress, min_score, method)
    listed = [(pin.label == PERSON, _listed(pin, found, scan)) for pin in found.pins]
    result: dict[str, Any] = {"detections": [each for is_person, each in listed if not is_person]}
    more = {"people": [each for is_person, each in listed if is_person], "notes": found.notes}
    return result | {name: its for name, its in more.items() if its}


def _listed(pin: Pin, found: Survey, scan: Scan) -> dict[str, Any]:
    name, scale = found.frames[pin.best.frame]
    box = (pin.best.tool.box * scale).round(1).tolist()
    listed: dict[str, Any] = {"label": pin.label, "score": round(pin.score, 3), "box": box}
    listed |= {"frame": name} if len(scan.shots) > 1 else {}
    if scan.kind == "photos":
        return listed
    return listed | {
        "position_m": None if pin.position is None else pin.position.round(4).tolist(),
        "uncertainty_m": pin.uncertainty_m and round(pin.uncertainty_m, 4),
        "sightings": len(pin.sightings),
    }


def survey(
    scan: Scan,
    model: cards.Model,
    progress: Callable[[float], None],
    least: float | None = None,
    method: str = locating.DEFAULT,
    take: Callable[[View], None] = lambda _: None,
) -> Survey:
    """`take` is given each view that was read. The surest pin comes first."""
    least = model.card.thresholds["box"] if least is None else least
    finder, is_scan, chosen = finding.of(model), scan.kind == "scan", looks.moved(scan.shots)

    def search(some: Sequence[tuple[int, View]]) -> list[Sighting]:
        pictures = [view.pixels for _, view in some]
        if is_scan:
            found = finder.in_frames(pictures, least * _GLIMPSE)
        else:
            found = [finder.in_photo(pixels, least) for pixels in pictures]
        return [
            sighting
            for (frame, view), tools in zip(some, found, strict=True)
            for sighting in (*_tools(frame, view, tools, method), *_people(frame, view))
        ]

    searches, faults, frames, outlooks, so_far = [], [], {}, {}, looks.Looks()

    def fresh() -> Iterator[tuple[int, View]]:
        for done, frame in enumerate(chosen):
            if not done % _REPORTS_EVERY:
                progress(done / len(chosen))
            try:
                view = scan.shots[frame].read()
            except BadInputError as error:
                faults.append(error)
                continue
            if so_far.add(view):
                yield frame, view
                frames[frame] = view.name, view.scale
                if view.pose is not None and isinstance(its := view.depth, DepthImage):
                    every = len(its.ahead_m) // 48 + 1
                    coarse = replace(its, ahead_m=its.ahead_m[::every, ::every].copy())
                    outlooks[frame] = Outlook(view.pose, coarse, view.size)
            take(view)

    with ThreadPoolExecutor(finding.THREADS) as pool:
        for some in finder.detector.session.batches.gathered(fresh()) if is_scan else zip(fresh()):
            searches.append(pool.submit(search, some))
            wait(searches[-_AHEAD - 1 : -_AHEAD])  # or every picture would be held
    sightings = [each for its in searches for each in its.result()]
    if not frames:
        raise faults[0]
    notes = [f"{len(faults)} of its pictures could not be searched. {each}" for each in faults[:1]]
    single = [Pin([each], each.tool.score) for each in sightings]
    found = pins.merged(sightings, outlooks) if is_scan else single
    found = sorted((pin for pin in found if pin.score >= least), key=lambda pin: -pin.score)
    return Survey(found, frames, scan.notes + notes)


def _tools(frame: int, view: View, tools: list[Tool], method: str) -> Iterator[Sighting]:
    """What is far too large or small to be that tool is something else."""
    for tool in tools:
        sighting = _sighting(frame, view, tool, locating.locate(tool, view, method))
        if view.pose is not None and sighting.range_m > pins.RANGE_M:
            continue
        is_sized = sighting.position is not None and method == locating.DEFAULT
        if not is_sized or 0.04 < sighting.length_m < LONGEST_M.get(tool.label, 2.5):
            yield sighting


def _people(frame: int, view: View) -> Iterator[Sighting]:
    if not view.depth:
        return
    detector = guard.starter_detector()
    found, blank = detector.look(view.pixels, 384, _A_PERSON).of(POSTURES), np.zeros((1, 1))
    for box, score in zip(found.xyxy, found.scores.tolist(), strict=True):
        if (spot := locating.person(box, view)) and _PERSON_M[0] < spot.length_m < _PERSON_M[1]:
            yield _sighting(frame, view, Tool(PERSON, score, box, blank, blank), spot)


def _sighting(frame: int, view: View, tool: Tool, spot: locating.Spot | None) -> Sighting:
    is_cut = bool((abs(tool.box - (0, 0, *view.size)) < max(view.size) / 200).any())
    small = replace(
        tool, heat=tool.heat.astype(np.float16), outline=tool.outline.astype(np.float16)
    )
    if not spot:
        return Sighting(frame, small, is_cut=is_cut)
    range_m = float(np.linalg.norm(spot.position))
    return Sighting(frame, small, view.in_scan(spot.position), spot.length_m, range_m, is_cut)
