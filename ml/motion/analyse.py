"""`siteportal analyze motion`: from a sensor table to activities and falls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ml import cards, spans
from ml.errors import BadInputError
from ml.media.sensors import reading
from ml.media.sensors.streams import Stream
from ml.motion import falls, recognising, signals
from ml.motion.classes import OTHER
from ml.motion.signals import Spec
from ml.spans import Span


@dataclass(frozen=True)
class Watch:
    falls_s: list[float]
    unwatched: str = ""  # why no fall could have been seen


def activities(
    streams: Sequence[Stream], model: cards.Model, least: float | None = None
) -> list[Span]:
    spec = Spec(**model.card.input)
    signal = signals.resampled(signals.needed(streams, spec), spec.rate_hz)
    found = recognising.of(model).spans(signal)
    return spans.merge(replace(s, label=OTHER) if s.score < (least or 0) else s for s in found)


def check(streams: Sequence[Stream], model: cards.Model) -> None:
    signals.needed(streams, Spec(**model.card.input))


def watch(streams: Sequence[Stream], model: cards.Model, checks_range: bool = True) -> Watch:
    weights = falls.weights_of(model)
    stream, why = falls.watcher(streams, weights, checks_range)
    return Watch(
        falls.among(falls.impacts(stream), weights, stream.position) if stream else [], why
    )


def analyse_file(
    path: Path,
    model: cards.Model,
    min_score: float | None,
    progress: Callable[[float], None],
    position: str = "",
    unit: str = "",
) -> dict[str, Any]:
    """One that was read, but does not suit the model, has `error` beside what is known of it."""
    recorded = reading.read_file(path, position, unit)
    progress(0.5)
    seen, rate_hz = watch(recorded.streams, model), recorded.streams[0].rate_hz
    result: dict[str, Any] = {
        "duration_s": round(recorded.duration_s, 2),
        "sample_rate_hz": round(rate_hz, 2),
    }
    try:
        found = activities(recorded.streams, model, min_score)
    except BadInputError as error:
        result["error"] = str(error)
        if seen.unwatched:
            return result
    else:
        result["spans"] = [
            {
                "label": s.label,
                "start_s": round(s.start_s, 2),
                "end_s": round(s.end_s, 2),
                "score": round(s.score, 3),
            }
            for s in found
        ]
    notes = [
        *recorded.notes,
        *([f"Falls not watched: {seen.unwatched}."] if seen.unwatched else []),
    ]
    return result | {"falls": seen.falls_s, "falls_watched": not seen.unwatched, "notes": notes}
