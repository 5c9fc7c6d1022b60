"""Gathers what a guard sees, look by look, and writes it down as spans and watched time."""

import logging
from uuid import UUID

from apps.live.events import publish
from apps.recordings import findings, stills
from apps.recordings.models import ModelVersion, Recording
from ml import spans
from ml.excavation.guard import Sight
from ml.excavation.health import LONGEST_BLINK_S
from ml.media import pictures
from ml.spans import Interval

_STILL_EVERY_S = 60

logger = logging.getLogger(__name__)


class Ledger:
    """A sight's time counts from `zero_ts`."""

    def __init__(self, zero_ts: float = 0) -> None:
        self.zero_ts = zero_ts
        self.work: list[spans.Span] = []
        self.watched: list[Interval] = []
        self.stills: list[tuple[float, bytes]] = []
        self.last_ts = self.still_ts = self.worked_ts = -float("inf")

    def add(self, sight: Sight, is_watched: bool) -> None:
        now_ts = self.zero_ts + sight.time_s
        if is_watched and 0 < now_ts - self.last_ts <= LONGEST_BLINK_S:
            self.watched.append((self.last_ts, now_ts))
        self.last_ts = now_ts
        self.work += [
            span.shifted(self.zero_ts) for span in sight.spans if span.end_s > span.start_s
        ]
        if sight.spans:
            is_new = self.zero_ts + sight.spans[0].start_s > self.worked_ts
            if is_new or now_ts - self.still_ts >= _STILL_EVERY_S:
                self.stills.append((now_ts, pictures.jpeg(sight.pixels, 70)))
                self.still_ts = now_ts
            self.worked_ts = now_ts

    def write(self, recording: Recording, model: ModelVersion, analysis: UUID | None) -> None:
        """Inside a transaction. Once that has committed, call `clear`."""
        findings.add_spans(recording, spans.merge(self.work), model, analysis)
        findings.add_coverage(recording, self.watched)
        if self.work or not recording.is_live:
            publish(recording.project, "spans", recording=recording.pk)

    def clear(self) -> list[tuple[float, bytes]]:
        """Returns the pictures, for `keep`. A store may be slow, so `write` leaves them out."""
        taken, self.work, self.watched, self.stills = self.stills, [], [], []
        return taken


def keep(recording: Recording, taken: list[tuple[float, bytes]]) -> None:
    try:
        for taken_ts, jpeg in taken:
            stills.store(recording, taken_ts, jpeg)
    except OSError as error:
        logger.warning("A picture of %s could not be kept: %s", recording.name, error)
