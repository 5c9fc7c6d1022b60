"""When evidence in a zone becomes an incident."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from ml.excavation.scene import Cue
from ml.excavation.tracking import Track
from ml.excavation.zones import Zone

SAME_INCIDENT_S = 90  # longer than a digger takes to tip its load and come back
_MACHINE = {"low": (0.85, 5.0), "normal": (0.7, 3.5), "high": (0.55, 1.5)}
_WORKER = {"low": (0.5, 8.0), "normal": (0.38, 4.0), "high": (0.28, 2.0)}
# For each kind and sensitivity: the mean chance that must be kept up, and for how many seconds.
PERSISTENCE = {
    "digging": _MACHINE,
    "breaking": _MACHINE,
    "crouching": _WORKER,
    "earth_rod": _WORKER,
    "machine_in_zone": {"low": (0.8, 6.0), "normal": (0.7, 3.5), "high": (0.7, 2.0)},
}
_GOES_ON = 0.5  # once begun, an incident goes on at this share of the chance that began it


@dataclass(eq=False)
class Incident:
    zone: Zone
    kind: str
    start_s: float
    raised_s: float
    end_s: float
    score: float
    point: tuple[float, float]
    resumed_s: float  # since when it has gone on with no pause


class Rule:
    """Watches one zone."""

    def __init__(self, zone: Zone) -> None:
        self.incidents: dict[str, Incident] = {}
        self.evidence: dict[tuple[Track, str], list[tuple[float, float]]] = defaultdict(list)
        self.looks_s: list[float] = []
        self.redraw(zone)

    def redraw(self, zone: Zone) -> None:
        self.zone, self.polygon = zone, shapely.Polygon(zone.outline)

    def weigh(self, time_s: float, cues: Sequence[Cue]) -> list[Incident]:
        """The incidents that this look begins or carries on."""
        self.looks_s = [t for t in self.looks_s if time_s - t < 10] + [time_s]
        going = []
        for cue in cues:
            if cue.chance > 0.01 and self._holds(cue):
                self.evidence[cue.track, cue.kind].append((time_s, cue.chance))
                if (incident := self._incident(time_s, cue)) and incident not in going:
                    going.append(incident)
        for key, seen in list(self.evidence.items()):
            seen[:] = [each for each in seen if time_s - each[0] < 10]
            if not seen:
                del self.evidence[key]
        return going

    def _holds(self, cue: Cue) -> bool:
        (x, y), (above, below) = cue.point, cue.doubt
        ys = np.append(np.linspace(y - above, y + below, 16), y)
        return bool(shapely.intersects_xy(self.polygon, x, ys).any())

    def _incident(self, time_s: float, cue: Cue) -> Incident | None:
        least, hold_s = PERSISTENCE[cue.kind][self.zone.sensitivity]
        # From the last look that is old enough, so that few looks still have to span the time.
        since_s = max((t for t in self.looks_s if t <= time_s - hold_s + 0.1), default=None)
        if since_s is None:
            return None
        chances = [chance for t, chance in self.evidence[cue.track, cue.kind] if t >= since_s]
        score = sum(chances) / sum(t >= since_s for t in self.looks_s)
        known = self._open(cue.kind, time_s)
        is_going = bool(known and time_s - known.end_s < 3)
        if known and score >= (least * _GOES_ON if is_going else least):
            known.resumed_s = known.resumed_s if is_going else max(since_s, known.end_s)
            known.end_s, known.score, known.point = time_s, max(known.score, score), cue.point
            return known
        is_told = cue.kind == "machine_in_zone" and any(
            self._open(kind, time_s) for kind in ("digging", "breaking")
        )
        if score < least or is_told:
            return None
        new = Incident(self.zone, cue.kind, since_s, time_s, time_s, score, cue.point, since_s)
        self.incidents[cue.kind] = new
        return new

    def _open(self, kind: str, time_s: float) -> Incident | None:
        last = self.incidents.get(kind)
        return last if last and time_s - last.end_s <= SAME_INCIDENT_S else None
