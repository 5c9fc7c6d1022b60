"""“More like this one”: among the examples that wait and, for a sound, in recent recordings."""

import heapq
import math
from collections.abc import Callable, Iterator

from apps.recordings import pieces
from apps.recordings.models import SOUND, Piece
from apps.teaching import gathering
from apps.teaching.models import Example
from ml import spans
from ml.media import audio
from ml.teaching import likeness

MOST = 8
_SEARCHED_S, _WINDOW_S = 4 * 3600, 4


def found(example: Example, progress: Callable[[float], None]) -> list[Example]:
    """The nearest first. Those that are new are not yet saved."""
    waiting = Example.objects.filter(
        sense=example.sense, state=Example.State.WAITING, is_ready=True
    )
    others = [
        *waiting.exclude(pk=example.pk),
        *(_heard(progress) if example.sense == SOUND else ()),
    ]
    ranked = [(math.dist(example.likeness, each.likeness), at) for at, each in enumerate(others)]
    return [others[at] for _, at in heapq.nsmallest(MOST, ranked)]


def ask_about(examples: list[Example]) -> None:
    for place, example in enumerate(examples):
        if example.pk:  # it keeps its reason, and moves up
            rank = min(
                example.rank, Example.Reason.values.index(Example.Reason.ALIKE) + place / MOST
            )
            Example.objects.filter(pk=example.pk).update(rank=rank)
        elif not Example.objects.filter(source=example.source).exists():
            example.ask(Example.Reason.ALIKE, place / MOST)
            example.save()


def _heard(progress: Callable[[float], None]) -> Iterator[Example]:
    """The newest sound, a few seconds at a time, but for what is in an example already."""
    taken = list(
        Example.objects.filter(sense=SOUND)
        .exclude(recording=None)
        .values_list("recording", "window_s")
    )
    done_s, size = 0.0, _WINDOW_S * audio.SAMPLE_RATE_HZ
    for piece in Piece.objects.select_related("recording__project").order_by("-start_ts")[:5000]:
        if (done_s := done_s + piece.duration_s) > _SEARCHED_S:
            return
        progress(done_s / _SEARCHED_S)
        recording = piece.recording
        tape = pieces.Tape(recording, piece.start_ts, piece.end_ts)
        samples = tape.read(0, tape.length)
        used = [each for pk, each in taken if pk == recording.pk]
        for at in range(0, len(samples) - size // 2, size):
            start_ts = piece.start_ts + at / audio.SAMPLE_RATE_HZ
            from_s = start_ts - recording.extent[0]
            if (some := samples[at : at + size]).any() and not spans.intersect(
                [(from_s, from_s + _WINDOW_S)], used
            ):
                source = f"sound:{recording.pk}:{from_s:.0f}"
                example = gathering.of_recording(
                    recording, source, Example.Reason.ALIKE, start_ts, start_ts + _WINDOW_S
                )
                example.likeness = likeness.of_sound(some)
                yield example
