"""What every other sensor in an alert's area saw around its time."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Q

from apps.activity.view import View
from apps.alerts.models import Alert
from apps.crews import totals
from apps.crews.models import Wearer
from apps.recordings.models import Coverage, Recording, Sensor, Span, intervals_by, overlapping
from apps.toolmaps import hazards
from ml import spans

MARGIN_S, _LONGEST_S = 300, 1800
_MOST = 30


@dataclass(frozen=True)
class Witness:
    name: str
    url: str
    observed_s: float
    activities: list[tuple[str, float]]
    sound_url: str = ""  # of the alert's own moment
    note: str = ""


@dataclass(frozen=True)
class Around:
    start_ts: float
    end_ts: float
    witnesses: list[Witness]
    alerts: list[Alert]
    hazards: int  # that had been scanned there and not cleared


def of(alert: Alert) -> Around:
    """What is in no area may have seen any."""
    start_ts = alert.start_ts - MARGIN_S
    end_ts = min(alert.end_ts, alert.start_ts + _LONGEST_S) + MARGIN_S

    def there(field: str) -> Q:
        return Q(**{field: alert.area_id}) | Q(**{field: None}) if alert.area_id else Q()

    others = Alert.objects.filter(there("area"), start_ts__lt=end_ts, end_ts__gt=start_ts)
    lying = hazards.every().filter(
        there("scan__recording__area"),
        Q(cleared_at=None) | Q(cleared_at__gt=alert.raised_at),
        scan__recording__start_ts__lt=end_ts,
    )
    witnesses = [
        *_sensors(alert, View(start_ts, end_ts), there("recording__area"), there("area")),
        *_crews(alert, start_ts, end_ts, there("area")),
    ]
    return Around(
        start_ts, end_ts, witnesses, list(others.exclude(pk=alert.pk)[:_MOST]), lying.count()
    )


def _sensors(alert: Alert, view: View, recorded_there: Q, there: Q) -> Iterator[Witness]:
    """An upload from no device is a witness of its own."""
    window = view.start_ts, view.end_ts
    coverage = Coverage.objects.filter(
        recorded_there, overlapping(*window), recording__is_practice=False
    )
    covered, found = intervals_by(coverage, "recording"), defaultdict(list)
    standing = view.spans().filter(recorded_there).exclude(decision=Span.Decision.REJECTED)
    for pk, label, start_ts, end_ts in standing.values_list(
        "recording", "label", "start_ts", "end_ts"
    ):
        found[pk].append((label, (start_ts, end_ts)))
    recordings = Recording.objects.filter(pk__in={*covered, *found}).select_related(
        "sensor", "project__organisation"
    )
    by_witness = defaultdict[Sensor | Recording, list[Recording]](list)
    for sensor in Sensor.objects.filter(there):
        by_witness[sensor] = []
    for recording in recordings:
        by_witness[recording.sensor or recording].append(recording)
    for witness, its in list(by_witness.items())[:_MOST]:
        if alert.source in (
            f"camera:{witness.pk}" * isinstance(witness, Sensor),
            *(x.source for x in its),
        ):
            continue
        work = [each for recording in its for each in found[recording.pk]]
        seconds = {
            label: spans.length(spans.intersect([window], (x for name, x in work if name == label)))
            for label in dict(work)
        }
        moment = alert.start_ts - 10, alert.start_ts + 20
        heard = (x.sound_url(*moment) for x in its if spans.intersect([moment], covered[x.pk]))
        yield Witness(
            witness.name,
            alert.project.chart_url(*window, witness.area_id),
            spans.length(spans.intersect([window], (x for each in its for x in covered[each.pk]))),
            sorted(seconds.items(), key=lambda pair: -pair[1]),
            next(heard, ""),
        )


def _crews(alert: Alert, start_ts: float, end_ts: float, there: Q) -> Iterator[Witness]:
    """Only as anybody may see them: by whole quarters of an hour, and for three people or more."""
    slots = list(totals.by_slot(start_ts, end_ts))
    for crew in sorted(set(Wearer.objects.filter(there).values_list("crew", flat=True))):
        seconds = defaultdict[str, float](float)
        for total in (total for name, _, total in slots if name == crew):
            for label, its in total.activities.items():
                seconds[label] += its / total.people
        yield Witness(
            f"Crew: {crew}",
            alert.project.chart_url(start_ts, end_ts),
            sum(seconds.values()),
            sorted(seconds.items(), key=lambda pair: -pair[1]),
            note="For each person, wherever they were, in whole quarters of an hour."
            if seconds
            else "A crew shows once a quarter of an hour is over, if three or more wore a device.",
        )
