"""Which work a permit covers, and why the rest is not covered."""

from collections.abc import Sequence

from django.db.models import QuerySet

from apps.live.events import publish
from apps.permits.models import HEARD, Permit, Work
from apps.projects.models import may_meet
from apps.recordings.models import Recording
from apps.web import times
from ml import spans
from ml.spans import Interval

_NEAR_S = 12 * 3600  # a permit further off than this has nothing to do with the work
_SAME_WORK_S = 90


def to_dig(start_ts: float, end_ts: float) -> QuerySet[Permit]:
    return _near(start_ts, end_ts).exclude(method__in=HEARD.values())


def of_sound(recording: Recording, kind: str) -> tuple[list[Permit], list[Permit]]:
    """Those for its place, and those for others. A microphone in no area may hear any area."""
    found, here = list(_near(*recording.extent).filter(method=HEARD[kind])), recording.area_id
    own = [each for each in found if may_meet(each.area_id, here)]
    return own, [each for each in found if each not in own]


def log_heard(
    permits: Sequence[Permit], recording: Recording, kind: str, heard: dict[str, list[Interval]]
) -> dict[str, list[Interval]]:
    """As `log`, for all of a recording at once. One entered late excuses no live alarm."""
    wanted = set()
    for permit in permits:
        start_ts, end_ts = permit.window
        start_ts = max(start_ts, permit.entered_at.timestamp() * recording.is_live)
        window = [(start_ts, end_ts)] * (start_ts < end_ts)
        allowed = (x for parts in heard.values() for x in spans.intersect(parts, window))
        wanted |= {(permit.pk, *bout) for bout in spans.union(allowed, _SAME_WORK_S)}
        heard = {label: spans.subtract(parts, window) for label, parts in heard.items()}
    logged = Work.objects.filter(recording=recording, kind=kind)
    known = {(each.permit_id, each.start_ts, each.end_ts): each.pk for each in logged}
    if known.keys() != wanted:
        logged.filter(pk__in=[known[gone] for gone in known.keys() - wanted]).delete()
        same = {"project": recording.project, "recording": recording, "zone": recording.place}
        Work.objects.bulk_create(
            Work(**same, kind=kind, permit_id=pk, start_ts=start_ts, end_ts=end_ts)
            for pk, start_ts, end_ts in wanted - known.keys()
        )
        publish(recording.project, "permit")
    return heard


def _near(start_ts: float, end_ts: float) -> QuerySet[Permit]:
    return Permit.objects.filter(start_ts__lt=end_ts + _NEAR_S, end_ts__gt=start_ts - _NEAR_S)


def log(
    permits: Sequence[Permit], recording: Recording, kind: str, zone: str, seen: Interval
) -> list[Interval]:
    """Writes down what the zone's permits cover of it, and returns the rest."""
    rest = [seen]
    for permit in permits:
        if permit.allows(kind) and permit.window[0] < permit.window[1]:
            for start_ts, end_ts in spans.intersect(rest, [permit.window]):
                _log(permit, recording, kind, zone, start_ts, end_ts)
            rest = spans.subtract(rest, [permit.window])
    return rest


def forget(recording: Recording) -> None:
    """Before a file is looked through again."""
    Work.objects.filter(recording=recording).delete()


def breach(own: Sequence[Permit], others: Sequence[Permit], kind: str, at_ts: float) -> str:
    """`own` are the zone's permits. The nearest miss is named."""
    current = [p for p in (*own, *others) if p.window[0] <= at_ts < p.window[1]]
    fitting = [p for p in own if p.allows(kind)]
    if valid := [p for p in fitting if p in current]:
        if kind in HEARD:
            return f"Permit {valid[0]} had not been entered."
        return f"The camera has moved, so permit {valid[0]} cannot be applied."
    last = max(
        (p for p in fitting if at_ts - _NEAR_S < p.window[1] <= at_ts),
        key=lambda permit: permit.window[1],
        default=None,
    )
    wrong_way = [p for p in current if p in own]
    if wrong_way and not (last and last.window[1] > wrong_way[0].start_ts):
        allowed = wrong_way[0].get_method_display().lower()
        return f"Wrong method: permit {wrong_way[0]} allows work {allowed} only."
    if last:
        ended = "was revoked" if last.revoked_ts else "ran out"
        return f"Permit {last} {ended} at {times.briefly(last.window[1])}."
    if coming := [p for p in fitting if p.start_ts > at_ts and not p.revoked_ts]:
        first = min(coming, key=lambda permit: permit.start_ts)
        return f"Too early: permit {first} begins at {times.briefly(first.start_ts)}."
    if current:
        what = "area" if kind in HEARD else "zone"
        return f"Wrong {what}: permit {current[0]} is for {current[0].place}."
    return "No permit covers it."


def _log(
    permit: Permit, recording: Recording, kind: str, zone: str, start_ts: float, end_ts: float
) -> None:
    same = {"permit": permit, "recording": recording, "kind": kind, "zone": zone}
    earlier = Work.objects.filter(**same, start_ts__lte=end_ts, end_ts__gte=start_ts - _SAME_WORK_S)
    if not (work := earlier.first()):
        Work.objects.create(project=permit.project, **same, start_ts=start_ts, end_ts=end_ts)
        publish(permit.project, "permit", id=permit.pk)
    elif end_ts > work.end_ts:
        earlier.filter(pk=work.pk).update(end_ts=end_ts)
