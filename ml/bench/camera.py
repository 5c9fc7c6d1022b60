"""Rendered 720p video, decoding included."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import av

from ml import cards
from ml.bench.timed_labels import accuracy
from ml.bench.trial import Work
from ml.excavation import analyse
from ml.simulate import examples
from ml.spans import Span

__all__ = ["accuracy", "load", "record"]
_SIZE, _RATE_HZ = (1280, 720), 15
_STILL_SHARE = 0.9


def record(folder: Path, minutes: float, is_still: bool = False, shake_px: int = 0) -> Work:
    """In a busy stretch a machine digs once and a worker walks. Shaking moves every pixel."""
    film, parked = examples.trench(_SIZE, waits_s=3), examples.trench(_SIZE, "idle")
    still = examples.write(folder / "still.mp4", replace(parked, walkers=[]), _RATE_HZ)
    loop = [examples.write(folder / "busy.mp4", film, _RATE_HZ, shake_px=shake_px)]
    loop_s = film.routine.duration_s
    if is_still:
        count = round(loop_s * _STILL_SHARE / (1 - _STILL_SHARE) / parked.routine.duration_s)
        loop, loop_s = loop + [still] * count, loop_s + count * parked.routine.duration_s
    loops = max(round(minutes * 60 / loop_s), 1)
    starts_s = _join(loop * loops, folder / "all.mp4")[:: len(loop)]
    digs = [Span("digging", *dig).shifted(at_s) for at_s in starts_s for dig in film.digs]
    return Work(still, [folder / "all.mp4"], [digs])


def load(_: Path) -> Callable[[Path], Any]:
    model = cards.starter("excavation")
    return lambda path: analyse.analyse_file(path, model, None, lambda _: None)["spans"]


def _join(clips: Sequence[Path], path: Path) -> list[float]:
    """Returns when each begins."""
    starts_s, track = [0.0], None
    with av.open(path, "w") as out:
        for clip in clips:
            with av.open(clip) as file:
                track = track or out.add_stream_from_template(file.streams.video[0])
                packets = [each for each in file.demux(video=0) if each.size]
                for number, packet in enumerate(packets):
                    ticks = round((starts_s[-1] + number / _RATE_HZ) / packet.time_base)
                    packet.pts, packet.dts, packet.stream = ticks, ticks, track
                    out.mux(packet)
            starts_s.append(starts_s[-1] + len(packets) / _RATE_HZ)
    return starts_s[:-1]
