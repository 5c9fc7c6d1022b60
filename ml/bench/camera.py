"""Rendered 720p video, decoding included."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import av

from ml import cards
from ml.bench.trial import Work
from ml.excavation import analyse
from ml.simulate import examples

_SIZE, _RATE_HZ = (1280, 720), 15
_STILL_SHARE, _SOON_S = 0.9, 6


def record(folder: Path, minutes: int, is_still: bool = False) -> Work:
    """In a busy stretch a machine digs once, and something moves in every frame."""
    film = examples.trench(_SIZE, waits_s=3)
    loop = [busy := examples.write(folder / "busy.mp4", film, _RATE_HZ)]
    busy_s = loop_s = film.routine.duration_s
    if is_still:
        parked = replace(examples.trench(_SIZE, "idle"), walkers=[])
        count = round(busy_s * _STILL_SHARE / (1 - _STILL_SHARE) / parked.routine.duration_s)
        loop += [examples.write(folder / "still.mp4", parked, _RATE_HZ)] * count
        loop_s += count * parked.routine.duration_s
    loops = max(round(minutes * 60 / loop_s), 1)
    starts_s = _join(loop * loops, folder / "all.mp4")[:: len(loop)]
    return Work(busy, [folder / "all.mp4"], [[at_s + film.digs[0][0] for at_s in starts_s]])


def load(_: Path) -> Callable[[Path], Any]:
    model = cards.starter("excavation")
    return lambda path: analyse.analyse_file(path, model, None, lambda _: None)["spans"]


def accuracy(truths: list[list[float]], found: list[list[dict[str, Any]]]) -> float:
    """The share of digs that are seen within 6 s"""
    (digs_s,), (spans,) = truths, found
    seen = (any(x["start_s"] < at + _SOON_S and x["end_s"] > at for x in spans) for at in digs_s)
    return sum(seen) / len(digs_s)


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
