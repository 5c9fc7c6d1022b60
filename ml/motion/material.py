"""Labelled recordings: a data set with `labels.csv`, or VTT-ConIoT or UMAFall as they come."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from ml import datasets, tables
from ml.datasets import BACKGROUND
from ml.media.sensors import reading, streams
from ml.media.sensors.streams import Stream
from ml.media.sensors.vocabulary import ACC
from ml.motion.classes import FALL
from ml.progress import Progress
from ml.spans import Span

VTT_ACTIVITIES = (
    *("roll_painting", "spraying_paint", "levelling_paint", "vacuum_cleaning", "picking_objects"),
    *("climbing_stairs", "jumping_down", "laying_back", "hands_up_high", "hands_up_low"),
    *(
        "crouch_floor",
        "kneel_floor",
        "walk_straight",
        "walk_winding",
        "pushing_cart",
        "stairs_up_down",
    ),
)
_UMAFALL_PER_G = 200
MAX_HOURS = 500  # 3.6 GB for each sensor at 100 Hz


@dataclass(frozen=True)
class Labelled:
    name: str
    group: str
    session: str
    streams: Sequence[Stream]
    spans: Sequence[Span] = ()  # of activity
    has_fall: bool | None = None  # None if nobody looked

    @property
    def labels(self) -> frozenset[str]:
        return frozenset(span.label for span in self.spans) - {BACKGROUND}


def in_folders(
    folders: Sequence[Path], positions: Sequence[str], progress: Progress
) -> list[Labelled]:
    """Only the sensors at `positions`, if any. One alone is also for files that do not say."""
    found, position = list[Labelled](), positions[0] if len(positions) == 1 else ""
    read = datasets.Allowance(MAX_HOURS).reader(lambda path: reading.read_file(path, position))
    for folder in folders:
        if (folder / "trials.csv").is_file():
            found += _umafall(folder)
            continue
        examples = _vtt(folder) or datasets.load([folder], lambda path: read(path).duration_s)
        for done, example in enumerate(examples):
            progress("Reading", done / len(examples))
            found.append(_labelled(example, read))
    kept = [
        replace(each, streams=[s for s in each.streams if s.position in positions])
        for each in found
    ]
    return kept if positions else found


def _labelled(example: datasets.Example, read: Callable[[Path], reading.Recorded]) -> Labelled:
    """A label with no times holds for the whole file, but a `fall` lies somewhere in it."""
    with datasets.blaming(str(example.path)):
        recorded = read(example.path)
    has_fall = FALL in example.labels
    whole = [
        Span(label, 0, recorded.duration_s) for label in example.weak if len(example.weak) == 1
    ]
    spans = [span for span in example.spans or whole if span.label != FALL]
    is_checked = example.knows(FALL)
    return Labelled(
        str(example.path),
        example.group,
        example.session,
        recorded.streams,
        spans,
        has_fall if is_checked else None,
    )


def _vtt(folder: Path) -> list[datasets.Example]:
    if (folder / "labels.csv").exists():
        return []
    found = []
    for path in sorted(folder.rglob("activity_*_user_*.csv")):
        named = re.match(r"activity_(\d+)_user_(\d+)", path.name)
        if named and 0 < int(named[1]) <= len(VTT_ACTIVITIES):
            label, user = VTT_ACTIVITIES[int(named[1]) - 1], f"vtt-{named[2]}"
            found.append(datasets.Example(path, user, user, frozenset([label]), (), frozenset()))
    return found


def _umafall(folder: Path) -> Iterator[Labelled]:
    listed = tables.rows(folder / "trials.csv", ("trial", "subject", "is_fall"))
    trials = {row["trial"]: row for _, row in listed}
    for path in sorted(folder.glob("S*.parquet")):
        for (trial,), rows in pl.read_parquet(path).group_by("trial", maintain_order=True):
            worn = []
            for (position,), its in rows.group_by("position", maintain_order=True):
                values = its["ax", "ay", "az"].to_numpy().astype(np.float32) / np.float32(
                    _UMAFALL_PER_G
                )
                worn.append(
                    Stream(
                        ACC, str(position), *streams.ordered(its["t_ms"].to_numpy() / 1000, values)
                    )
                )
            row = trials[str(trial)]
            person = f"umafall-{row['subject']}"
            yield Labelled(row.get("activity", ""), person, person, worn, (), row["is_fall"] == "1")
