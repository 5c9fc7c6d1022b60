"""A call to the operator's own address, each minute that all is well, for another to miss."""

import time

from django.core.exceptions import ValidationError
from django_scopes import scopes_disabled

from apps.accounts import sealing
from apps.alerts import reach
from apps.alerts.transports import contract, http
from apps.alerts.transports.contract import TransportError
from apps.cameras.models import Camera
from apps.uptime import downtime
from apps.uptime.models import Portal
from ml.errors import BadInputError

EVERY_S = 60
_SEALED = "heartbeat's address"


def aim(url: str) -> bool:
    """It is called once, to prove it. With no address, the heartbeat stops."""
    if url and (error := _call(url)):
        raise ValidationError({"url": error})
    Portal.note(
        heartbeat=url and sealing.seal(_SEALED, url),
        heartbeat_host=url and http.origin(url),
        heartbeat_ts=time.time() if url else None,
        heartbeat_error="",
    )
    return True


def beat() -> None:
    portal = Portal.one()
    if not portal.heartbeat:
        return
    try:
        error = _ailment(portal) or _call(sealing.unseal(_SEALED, portal.heartbeat))
    except BadInputError as unreadable:
        error = str(unreadable)
    Portal.note(heartbeat_error=error[:400], **({} if error else {"heartbeat_ts": time.time()}))


@scopes_disabled()
def _ailment(portal: Portal) -> str:
    if time.time() - (portal.running_ts or 0) > downtime.LEAST_S:
        return "Held back: no worker is running."
    if any(camera.state == Camera.State.NO_WATCHER for camera in Camera.objects.all()):
        return "Held back: the watcher is not running."
    return "Held back: alerts are not going out." if reach.is_stalled() else ""


def _call(url: str) -> str:
    try:
        contract.attempt(None, lambda: http.check(http.request("GET", url)))
    except TransportError as error:
        return str(error)
    return ""
