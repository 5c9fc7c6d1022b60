"""One incident is one alert, however often it is seen and whatever restarts in between."""

import time

from apps.alerts import services as alerts
from apps.alerts.models import Alert
from apps.permits import cover
from apps.recordings.models import Recording
from apps.recordings.services import evidence
from apps.web import times
from apps.zones.models import subject
from ml.excavation.rules import SAME_INCIDENT_S, Incident

TITLES = {
    "digging": ("Digging", "An excavator is digging"),
    "breaking": ("Breaking", "A breaker is at work"),
    "crouching": ("Worker crouching", "Somebody is crouching, perhaps to dig by hand,"),
    "earth_rod": ("Earth rod", "Somebody has an earth rod"),
    "machine_in_zone": (
        "Machine at work",
        "A machine's arm is moving, too little seen to tell why,",
    ),
}
# Work that goes on for this long after its alert was closed raises a new one.
_AGAIN_AFTER_S = {Alert.State.RESOLVED.value: 60, Alert.State.WRONG.value: 600}


def report(
    recording: Recording, incident: Incident, zero_ts: float = 0, has_moved: bool = False
) -> tuple[Alert | None, bool]:
    """Its alert, unless it is permitted, and whether that is new. Times count from `zero_ts`."""
    seen = zero_ts + incident.resumed_s, zero_ts + incident.end_s
    permits = cover.to_dig(*seen)
    own = list(permits.filter(zones=incident.zone.key))
    rest = cover.log([] if has_moved else own, recording, incident.kind, incident.zone.name, seen)
    # The seconds before it was raised are only what led up to it.
    if not (rest := [part for part in rest if part[1] >= zero_ts + incident.raised_s]):
        return None, False
    start_ts, end_ts = rest[-1]
    same = Alert.objects.exclude(state=Alert.State.WITHDRAWN).filter(
        subject=subject(incident.zone.key),
        kind=incident.kind,
        start_ts__lte=end_ts,
        end_ts__gte=start_ts - SAME_INCIDENT_S * (start_ts == seen[0]),
        **({"is_alarm": True} if recording.is_live else {"source": recording.source}),
    )
    if last := same.first():
        closed_ts = last.closed_at.timestamp() if last.closed_at else end_ts
        if not recording.is_live or end_ts - closed_ts < _AGAIN_AFTER_S.get(last.state, 1):
            if end_ts > last.end_ts:
                link = recording.chart_url(last.start_ts, end_ts)
                alerts.revise(last, end_ts=end_ts, link=link)
            return last, False
        start_ts = max(closed_ts, start_ts)
    title, what = TITLES[incident.kind]
    summary = f"{what} in {incident.zone.name}."
    if has_moved:
        summary = (
            f"{what} in view. The camera has moved since {incident.zone.name} was drawn, "
            "so this may be inside it."
        )
    if not recording.is_live:
        into_s = max(incident.raised_s, start_ts - zero_ts)
        summary += f" Seen {times.in_words(into_s)} into {recording.name}."
    elif (late_s := time.time() - end_ts) > 10:
        summary += f" This alarm is {times.in_words(late_s)} late."
    alert = alerts.raise_alert(
        recording.project,
        kind=incident.kind,
        source=recording.source,
        subject=subject(incident.zone.key),
        is_alarm=recording.is_live,
        title=f"{title} {'near' if has_moved else 'in'} {incident.zone.name}",
        summary=summary,
        breach=cover.breach(own, list(permits), incident.kind, (start_ts + end_ts) / 2),
        **evidence(recording, start_ts, end_ts),
    )
    return alert, True
