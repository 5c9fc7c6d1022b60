"""A photo or a video file, through the same guard as a live camera."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from ml import spans
from ml.cards import Model
from ml.excavation import guard, scene, spotting
from ml.excavation.guard import Sight
from ml.excavation.rules import Incident
from ml.excavation.zones import WHOLE_PICTURE, Outline, Zone
from ml.media import pictures, video


def sights(frames: Iterable[video.Timed], model: Model, zones: Sequence[Zone]) -> Iterator[Sight]:
    """The frames must already be thinned to one in EVERY_S."""
    watch = guard.Guard(guard.eyes(model), zones)
    watch.scene.spotter.patience_s += scene.EVERY_S  # the whole 3 s, as no look at a file is late
    for some in watch.eyes.detector.session.batches.gathered(frames):
        shown = {time_s: video.upright(frame, spotting.LONGEST_PX) for time_s, frame in some}
        watch.scene.spotter.look_ahead(shown)
        for time_s, frame in some:
            yield watch.see(time_s, shown[time_s], partial(video.upright, frame))


def analyse_file(
    path: Path,
    model: Model,
    min_score: float | None,
    progress: Callable[[float], None],
    outline: Outline = WHOLE_PICTURE,
) -> dict[str, Any]:
    try:
        pixels = pictures.read(path)
    except pictures.NotAPictureError:
        return _of_video(path, model, min_score or 0, progress, outline)
    eyes = guard.eyes(model)
    found = eyes.detector.study(pixels, eyes.least_score if min_score is None else min_score)
    return {"detections": found.listed()}


def _of_video(
    path: Path, model: Model, min_score: float, progress: Callable[[float], None], outline: Outline
) -> dict[str, Any]:
    stated_s, time_s = video.probe(path).duration_s, 0.0
    work, incidents = [], dict[Incident, None]()
    for sight in sights(video.frames(path, scene.EVERY_S), model, [Zone(0, outline)]):
        time_s = sight.time_s
        work += sight.spans
        incidents |= dict.fromkeys(sight.incidents)
        progress(min(time_s / (stated_s or time_s + 1), 1))
    return {
        "duration_s": round(max(stated_s or 0, time_s), 2),
        "spans": [
            {name: round(x, 2) if name.endswith("_s") else x for name, x in asdict(span).items()}
            for span in spans.merge(work)
            if span.score >= min_score
        ],
        "alerts": [
            {
                "time_s": round(each.raised_s, 2),
                "kind": each.kind,
                "start_s": round(each.start_s, 2),
                "end_s": round(each.end_s, 2),
                "score": round(each.score, 3),
            }
            for each in incidents
            if each.score >= min_score
        ],
    }
