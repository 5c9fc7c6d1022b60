"""Crews' totals as rows, and all that is held about one person as files."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from django.db.models import QuerySet
from django.utils.text import get_valid_filename

from apps.alerts.models import Alert
from apps.crews import samples
from apps.crews.models import Wearer, Wearing
from apps.crews.totals import Day
from apps.recordings.models import Recording, Span
from apps.web.streaming import as_csv
from apps.web.times import iso
from ml.motion.classes import NOT_WORN

Rows = Iterator[Sequence[object]]


def total_rows(days: Sequence[Day]) -> Rows:
    """A day with too few people has one row, with no figure."""
    yield "day", "crew", "people", "activity", "seconds", "is_partial"
    for day in days:
        if not (total := day.total):
            yield day.day.isoformat(), day.crew, "", "", "", True
            continue
        for label, seconds in [*total.activities.items(), (NOT_WORN, total.not_worn_s)]:
            yield day.day.isoformat(), day.crew, total.people, label, seconds, day.is_partial


def everything(wearer: Wearer, spans: QuerySet[Span]) -> list[tuple[str, Iterable[bytes]]]:
    zone = wearer.project.zone  # the reply is streamed after the request has left it
    about = {
        name: getattr(wearer, name) for name in ("name", "pseudonym", "crew", "place", "position")
    }
    found = spans.values_list("start_ts", "end_ts", "label", "score", "model__version", "recording")
    span_rows = (
        (iso(start, zone), iso(end, zone), *rest) for start, end, *rest in found.iterator()
    )
    alerts = Alert.objects.filter(subject=wearer.source).order_by("start_ts")
    alert_rows = [(iso(a.start_ts, zone), a.title, a.place, a.state, a.note) for a in alerts]
    files: list[tuple[str, Iterable[bytes]]] = [
        ("wearer.json", [json.dumps(about, ensure_ascii=False, indent=1).encode()]),
        (
            "spans.csv",
            as_csv(chain([("start", "end", "activity", "score", "model", "recording")], span_rows)),
        ),
        ("alerts.csv", as_csv([("at", "what", "area", "state", "note"), *alert_rows])),
    ]
    for each in Wearing.objects.filter(wearer=wearer).select_related("recording__project"):
        if (recording := each.recording) and recording.is_live:
            files.append((f"recordings/{recording.pk}-streamed.csv", as_csv(_streamed(recording))))
        elif recording:
            name = get_valid_filename(f"{recording.pk}-{recording.name}")
            files.append((f"recordings/{name}", recording.original.parts()))
    return files


def _streamed(recording: Recording) -> Rows:
    yield "time_s", "acc_x_g", "acc_y_g", "acc_z_g"
    first, last = recording.extent
    for rows in samples.between(recording, first, last + 1):
        yield from rows.round(5).tolist()
