"""Drawing, changing and removing zones."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from apps.accounts.models import User
from apps.cameras import services as cameras
from apps.cameras.models import Camera
from apps.live.events import publish
from apps.projects.services import audit
from apps.recordings import services as recordings
from apps.recordings.models import Recording
from apps.zones.models import Zone
from ml.errors import BadInputError
from ml.excavation import zones

MAX_ZONES = 20


@transaction.atomic
def create(actor: User, camera: Camera, **fields: Any) -> Zone:
    if (count := camera.zones.count()) >= MAX_ZONES:
        raise ValidationError(f"A camera can have at most {MAX_ZONES} zones.")
    if not count:
        cameras.take_view(camera)
    return update(Zone(project=camera.project, camera=camera), actor, **fields)


@transaction.atomic
def update(zone: Zone, actor: User, **fields: Any) -> Zone:
    if fields.pop("camera", zone.camera) != zone.camera:
        raise ValidationError({"camera": "A zone stays on the camera that it was drawn on."})
    before = zone.pk, zone.outline, zone.sensitivity
    for name, value in fields.items():
        setattr(zone, name, value)
    try:
        read = zones.parsed if isinstance(zone.outline, str) else zones.checked
        zone.outline = [list(corner) for corner in read(zone.outline)]
    except BadInputError as error:
        raise ValidationError({"outline": str(error)}) from None
    action = "changed a zone" if zone.pk else "drew a zone"
    zone.save()
    _record(zone, actor, action)
    if (zone.pk, zone.outline, zone.sensitivity) != before:
        _look_again(zone.camera, actor)
    return zone


@transaction.atomic
def delete(zone: Zone, actor: User) -> None:
    """Its live alerts stay, to be answered."""
    zone.delete()
    _record(zone, actor, "removed a zone")
    _look_again(zone.camera, actor)


def _record(zone: Zone, actor: User, action: str) -> None:
    camera = zone.camera
    detail = f"{zone.name}, on {camera.name}: {zone.get_sensitivity_display()}, {zone.points}"
    audit(zone.project, actor, action, detail)
    publish(zone.project, "camera", id=camera.pk)


def _look_again(camera: Camera, actor: User) -> None:
    if not camera.sealed:  # uploaded video is all that its zones can be tested on
        for recording in Recording.objects.filter(sensor=camera, is_live=False).reverse():
            recordings.restart_analysis(recording, actor)
