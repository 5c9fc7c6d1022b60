"""The guard of one camera or video: pictures in; boxes, spans and incidents out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ml import cards
from ml.detection.boxes import Boxes, Pixels
from ml.detection.detector import Detector
from ml.excavation.boosting import Forest
from ml.excavation.classes import ACTIVITIES, MACHINE
from ml.excavation.rules import Incident, Rule
from ml.excavation.scene import Cue, Scene
from ml.excavation.spotting import View
from ml.excavation.zones import Zone
from ml.spans import Span

_SAME_SPAN_S = 4
_ANYWHERE = Zone(-1)


@dataclass(frozen=True)
class Sight:
    time_s: float
    pixels: Pixels
    boxes: Boxes  # in fractions of the picture
    cues: list[Cue]
    spans: list[Span]  # what this look adds, anywhere in the picture
    incidents: list[Incident]  # those that this look begins or carries on


@dataclass(frozen=True)
class Eyes:
    """A loaded model, which any number of guards can share."""

    detector: Detector
    action: Forest
    least_score: float  # for a box to be shown


def eyes(model: cards.Model) -> Eyes:
    return _eyes(model.folder, model.card.sha256)


def starter_detector() -> Detector:
    """For the other senses, which find people with it."""
    return eyes(cards.starter("excavation")).detector


@lru_cache(8)
def _eyes(folder: Path, sha256: str) -> Eyes:
    model = cards.load(folder, "excavation")
    return Eyes(Detector.of(model), Forest.of(model, "action"), model.card.thresholds["box"])


class Guard:
    def __init__(self, eyes: Eyes, zones: Sequence[Zone]) -> None:
        self.eyes, self.scene = eyes, Scene(eyes.detector, eyes.action)
        self.anywhere, self.span_ends_s = Rule(_ANYWHERE), dict[str, float]()
        self.rules: dict[int, Rule] = {}
        self.rezone(zones)

    def switch(self, eyes: Eyes) -> None:
        """What it is following, and its incidents, go on."""
        self.eyes, self.scene.spotter.detector, self.scene.action = eyes, eyes.detector, eyes.action

    def rezone(self, zones: Sequence[Zone]) -> None:
        """A zone that is only redrawn keeps its incidents."""
        self.rules = {zone.key: self.rules.get(zone.key) or Rule(zone) for zone in zones}
        for zone in zones:
            if self.rules[zone.key].zone != zone:
                self.rules[zone.key].redraw(zone)

    def see(self, time_s: float, pixels: Pixels, view: View | None = None) -> Sight:
        """`pixels` is LONGEST_PX long, and `view` may show more."""
        return self.weigh(time_s, pixels, self.scene.spotter.see(time_s, pixels, view))

    def weigh(self, time_s: float, pixels: Pixels, changed: Pixels) -> Sight:
        """Once its spotter has seen them."""
        cues = self.scene.cues(time_s, pixels, changed)
        found = self.scene.spotter.found
        shown = found[(found.scores >= self.eyes.least_score) & (found.labels != MACHINE)]
        return Sight(
            time_s,
            pixels,
            shown.moved((1 / pixels.shape[1], 1 / pixels.shape[0])),
            cues,
            [self._span(e) for e in self.anywhere.weigh(time_s, cues) if e.kind in ACTIVITIES],
            [each for rule in self.rules.values() for each in rule.weigh(time_s, cues)],
        )

    def _span(self, work: Incident) -> Span:
        last_s = self.span_ends_s.get(work.kind)
        is_joined = last_s is not None and work.end_s - last_s <= _SAME_SPAN_S
        start_s = last_s if last_s is not None and is_joined else max(work.start_s, work.end_s - 2)
        self.span_ends_s[work.kind] = work.end_s
        return Span(work.kind, start_s, work.end_s, round(work.score, 3))
