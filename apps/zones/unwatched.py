"""Raises an alert for each camera that cannot watch its zones, and withdraws it when it can.

Workers run this, so that it also notices a watcher that has died.
"""

import time

from django.db import transaction
from django_scopes import scopes_disabled

from apps.alerts import services as alerts
from apps.alerts.models import Alert
from apps.cameras.models import Camera
from apps.live.events import publish
from apps.projects.tenancy import inside

KIND = "unwatched"
_SETTLES_S = 30  # when the portal starts, its watcher needs a moment too
_STARTED_TS = time.time()


def sweep(settles_s: float = _SETTLES_S) -> None:
    if time.time() - _STARTED_TS < settles_s:
        return
    with scopes_disabled():
        cameras = list(Camera.objects.select_related("project__organisation", "area"))
    for camera in cameras:
        if camera.state != camera.announced:
            with inside(camera.project):
                _announce(camera)


@transaction.atomic
def _announce(stale: Camera) -> None:
    camera = Camera.objects.filter(pk=stale.pk).first()
    if not camera or (state := camera.state) == camera.announced:
        return
    Camera.objects.filter(pk=camera.pk).update(announced=state)
    publish(camera.project, "camera", id=camera.pk)
    known = Alert.objects.filter(subject=camera.subject, state__in=Alert.UNCLOSED).first()
    if state not in Camera.FAULTS:
        if known and state != Camera.State.CONNECTING:
            alerts.revise(known, end_ts=time.time())
            is_paused = state == Camera.State.PAUSED
            alerts.withdraw(
                known, "The camera was paused." if is_paused else "It is watched again."
            )
        return
    names = ", ".join(zone.name for zone in camera.zones.all())
    told = {
        "title": f"Unwatched: {state.label.lower()}",
        "summary": f"{camera.why_unwatched} "
        + (f"Nobody is watching: {names}." if names else "It has no zones yet."),
        "end_ts": time.time(),
    }
    if known:
        alerts.revise(known, **told)
        return
    alerts.raise_alert(
        camera.project,
        kind=KIND,
        source=camera.subject,
        subject=camera.subject,
        is_alarm=bool(names),
        place=camera.place,
        start_ts=min(camera.seen_ts or camera.started_ts, time.time()),
        link=camera.project.url("camera", camera.pk),
        **told,
    )
