"""The whole guard on rendered H.264 video: how soon it alarms, and how often for nothing."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from sklearn.metrics import roc_auc_score

from ml.cards import Model
from ml.excavation import analyse, features, scene, zones
from ml.excavation.boosting import Forest
from ml.excavation.episodes import SIZE
from ml.excavation.pictures import Backdrops, any_rig
from ml.excavation.zones import Zone
from ml.media import clips, video
from ml.progress import Progress
from ml.simulate import footage
from ml.simulate.footage import Footage
from ml.simulate.machines import Rig
from ml.simulate.motions import HARMLESS, Routine

SOON_S = 6
_SEED = 3  # nothing is trained or tuned on these views
_OTHER_S = 90  # of each view of other movement
_ZONE_MARGIN_M = 2


@dataclass(frozen=True)
class Trial:
    """One view. It holds one dig with a zone round it, or none and a zone over everything."""

    film: Footage
    path: Path

    @property
    def zone(self) -> Zone:
        if not self.film.digs:
            return Zone(0)
        return Zone(0, zones.checked(self.film.dug_ground(_ZONE_MARGIN_M).tolist()))


def trials(
    rigs: Sequence[Rig], backdrops: Backdrops, digs: int, other_s: float, seed: int, folder: Path
) -> Iterator[Trial]:
    for number in range(digs + round(other_s / _OTHER_S)):
        rng = np.random.default_rng([seed, number])
        film, path = _film(rng, rigs, number < digs), folder / f"{number}.mp4"
        frames = film.frames(rng, backdrops(rng, SIZE).pixels, 1 / scene.EVERY_S)
        clips.write(path, zip(count(0, scene.EVERY_S), frames, strict=False))
        yield Trial(film, path)


def _film(rng: Generator, rigs: Sequence[Rig], digs: bool) -> Footage:
    while True:
        rig = any_rig(rng, rigs)
        routine = Routine(rng, rig, rng.uniform(0.8, 1.25)).until(
            4 if digs else _OTHER_S, *HARMLESS
        )
        if digs:
            routine.dig()
            del routine.spans[-3:], routine.poses[-3:]  # the swing and tip are other movement
        film = footage.filmed(rng, rig, routine, SIZE)
        ground = film.dug_ground(0.5) if digs else np.array(0.5)
        if ((ground > 0) & (ground < 1)).all():  # a dig out of the picture is not the guard's
            return film


def run(
    model: Model,
    rigs: Sequence[Rig],
    backdrops: Backdrops,
    progress: Progress,
    digs: int = 60,
    other_s: float = 7200,
) -> dict[str, Any]:
    results, total = list[dict[str, Any]](), digs + other_s / _OTHER_S
    with tempfile.TemporaryDirectory() as folder:
        for trial in trials(rigs, backdrops, digs, other_s, _SEED, Path(folder)):
            progress("Watching rendered video", len(results) / total)
            results.append(watch(model, trial))
    return summary(results)


def watch(model: Model, trial: Trial) -> dict[str, Any]:
    baseline, digs = Forest.of(model, "one_frame"), trial.film.digs
    looks, raised = [], dict[object, tuple[str, float]]()
    for sight in analyse.sights(video.frames(trial.path, scene.EVERY_S), model, [trial.zone]):
        cues = [cue for cue in sight.cues if cue.kind == "digging"]
        alone = [baseline.chance(features.of_frame(scene.window_of(c.track)))[0] for c in cues]
        is_digging = any(start <= sight.time_s <= end for start, end in digs)
        looks.append((is_digging, max((c.chance for c in cues), default=0), max(alone, default=0)))
        raised |= {incident: (incident.kind, incident.raised_s) for incident in sight.incidents}
    return {
        "dig_s": digs[0][0] if digs else None,
        "duration_s": trial.film.routine.duration_s,
        "looks": looks,
        "alerts": list(raised.values()),
    }


def summary(results: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """An alarm in the last 2 s before the bucket lands is early. One before that is a miss."""
    delays_s, other_s, false = [], 0.0, []
    for each in results:
        if each["dig_s"] is None:
            other_s += each["duration_s"]
            false += [kind for kind, _ in each["alerts"]]
        else:
            after_s = [at_s - each["dig_s"] for kind, at_s in each["alerts"] if kind == "digging"]
            delays_s.append(min((s for s in after_s if s >= -2), default=np.inf))
    truth, chances, baseline = np.array([look for each in results for look in each["looks"]]).T
    alarmed = [delay_s for delay_s in delays_s if delay_s < np.inf]
    return {
        "digs": len(delays_s),
        "other_hours": round(other_s / 3600, 2),
        "auc": round(roc_auc_score(truth, chances), 3),
        "one_frame_auc": round(roc_auc_score(truth, baseline), 3),
        "alarmed": round(len(alarmed) / len(delays_s), 3),
        "alarmed_within_6_s": round(sum(s <= SOON_S for s in delays_s) / len(delays_s), 3),
        "median_delay_s": round(float(np.median(alarmed)), 1) if alarmed else None,
        "false_alarms": false,
        "false_alarms_an_hour": round(len(false) / other_s * 3600, 2),
    }
