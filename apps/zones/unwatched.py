"""Raises an alert for each camera that cannot watch its zones, and withdraws it when it can.

The live workers run this, so that it also notices a watcher that has died.
"""

import time

from django.db import transaction
from django_scopes import scopes_disabled

from apps.alerts import kinds
from apps.alerts import services as alerts
from apps.alerts.models import Alert
from apps.cameras.models import Camera
from apps.live.events import publish
from apps.projects.tenancy import inside
from apps.zones import darkness

AGAIN_AFTER_S = 600  # closing the alert does not mend the camera
_SETTLES_S = 30  # when the portal starts, its watcher needs a moment too
_STARTED_S = time.monotonic()


def sweep(settles_s: float = _SETTLES_S) -> None:
    if time.monotonic() - _STARTED_S < settles_s:
        return
    with scopes_disabled():
        cameras = list(Camera.objects.select_related("project__organisation"))
    for camera in cameras:
        if camera.state != camera.announced or camera.state in Camera.FAULTS:
            with inside(camera.project):
                _review(camera.pk)


@transaction.atomic
def _review(pk: int) -> None:
    if not (camera := Camera.objects.filter(pk=pk).first()):
        return
    state, last = camera.state, Alert.objects.filter(subject=camera.subject).first()
    if is_news := state != camera.announced:
        Camera.objects.filter(pk=pk).update(announced=state)
        publish(camera.project, "camera", id=pk)
    if last and last.is_unclosed:
        if state in Camera.FAULTS:
            alerts.revise(last, **_told(camera, state, last.is_alarm))
        elif state != Camera.State.CONNECTING:
            alerts.revise(last, end_ts=time.time())
            is_paused = state == Camera.State.PAUSED
            alerts.withdraw(last, "It was paused." if is_paused else "It is watched again.")
    elif state in Camera.FAULTS:
        closed_ts = last.closed_at.timestamp() if last and last.closed_at else 0
        if is_news or time.time() - closed_ts > AGAIN_AFTER_S:
            _raise(camera, state)


def _raise(camera: Camera, state: Camera.State) -> None:
    alerts.raise_alert(
        camera.project,
        kind=kinds.UNWATCHED,
        source=camera.subject,
        subject=camera.subject,
        place=camera.place,
        area_id=camera.area_id,
        start_ts=min(camera.seen_ts or camera.started_ts, time.time()),
        end_ts=time.time(),
        link=camera.project.url("camera", camera.pk),
        **_told(camera, state),
    )


def _told(camera: Camera, state: Camera.State, has_paged: bool = False) -> dict[str, object]:
    names = ", ".join(zone.name for zone in camera.zones.all())
    zones = f"Nobody is watching: {names}." if names else "It has no zones yet."
    is_night = not has_paged and state == Camera.State.DARK and darkness.is_expected(camera)
    night = " Darkness is expected now, so nobody is paged." * is_night
    return {
        "title": f"Unwatched{f' {names}'[:150].rstrip()}: {state.label.lower()}",
        "summary": f"{camera.why_unwatched} {zones}{night}",
        "is_alarm": bool(names) and not is_night,
    }
