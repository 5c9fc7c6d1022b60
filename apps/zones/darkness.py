"""Tells the night from a covered lens or a failed lamp, by the hour and by the night before."""

import time

from apps.alerts.models import Alert
from apps.cameras.models import Camera
from apps.recordings.models import Coverage, overlapping
from apps.web import times
from ml import spans

_DAYLIGHT_HOURS = range(10, 14)
_DRIFT_S = 2700  # dusk comes sooner under cloud


def is_expected(camera: Camera) -> bool:
    now = time.time()
    before = now - 86400 - _DRIFT_S, now - 86400 + _DRIFT_S
    if times.local(now).hour in _DAYLIGHT_HOURS:
        return False
    watched = Coverage.objects.filter(overlapping(*before), recording__sensor=camera)
    if spans.length(spans.subtract([before], watched.values_list("start_ts", "end_ts"))) < 300:
        return False  # it has a lamp, or sees in the dark
    was_blind = Alert.objects.filter(
        subject=camera.subject, start_ts__lt=before[1], end_ts__gt=before[0]
    )
    return camera.project.is_closed(now) or was_blind.exists()
