"""Adding, changing and removing cameras."""

import time
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F

from apps.accounts.models import User
from apps.alerts import services as alerts
from apps.alerts.models import Alert
from apps.cameras import connection, links, snapshots
from apps.cameras.models import SENSE, Camera
from apps.files.discarding import discard
from apps.live.events import publish
from apps.projects.models import Area, Project
from apps.projects.services import audit
from ml.detection.boxes import Pixels
from ml.errors import BadInputError
from ml.media import video
from ml.media.streams import WRONG_LOGIN

MAX_CAMERAS = 64


def create(
    project: Project, actor: User, name: str, area: Area | None = None, **login: str
) -> Camera:
    """With no `address`, a camera for uploaded video. With one, only if it gives a picture."""
    if Camera.objects.count() >= MAX_CAMERAS:
        raise ValidationError(f"A project can have at most {MAX_CAMERAS} cameras.")
    fields, picture = _tested(project, **login)
    with transaction.atomic():
        camera = Camera.objects.create(project=project, name=name, area=area, sense=SENSE, **fields)
        _record(camera, actor, "added a camera", picture)
    return camera


@transaction.atomic
def create_loop(project: Project, actor: User, name: str, area: Area, clips: list[bytes]) -> Camera:
    """It plays the first clip, then the second for some minutes, and so on."""
    camera = create(project, actor, name, area)
    for number, clip in enumerate(clips):
        (camera.folder / f"loop-{number}.mp4").write(clip)
    link = links.Link(links.LOOP, "", 0, camera.folder.key, "", "")
    camera.address, camera.sealed = links.LOOP_ADDRESS, link.sealed()
    camera.save()
    with (camera.folder / "loop-0.mp4").local() as path:
        snapshots.save(
            camera, video.upright(video.frame_at(path, 0), connection.PICTURE_PX, False), None
        )
    return camera


def update(camera: Camera, actor: User, **fields: Any) -> Camera:
    """A new address takes a new login, so that the stored one is never sent to another host."""
    login = {name: fields.pop(name, "") for name in ("address", "user", "password")}
    if camera.sealed and not login["address"] and (login["user"] or login["password"]):
        tested, picture = _tested_login(camera, login["user"], login["password"])
    else:
        tested, picture = _tested(camera.project, **login)
    action = "changed a camera's address" if tested else "changed a camera"
    if fields.get("is_paused", camera.is_paused) != camera.is_paused:
        action = "paused a camera" if fields["is_paused"] else "resumed a camera"
        tested |= {"started_ts": time.time(), "cause": ""}
    with transaction.atomic():
        Camera.objects.filter(pk=camera.pk).update(**fields, **tested)
        camera.refresh_from_db()
        _record(camera, actor, action, picture)
    return camera


@transaction.atomic
def confirm_view(camera: Camera, actor: User) -> None:
    take_view(camera)
    _record(camera, actor, "confirmed a camera's zones")


def take_view(camera: Camera) -> None:
    """From the picture that the person has before them, which may be older than the next frame."""
    row = Camera.objects.filter(pk=camera.pk)
    row.update(view=F("view") + 1)
    row.filter(condition=Camera.State.MOVED).update(condition=Camera.State.WATCHING)
    discard(camera.view_path)
    camera.refresh_from_db()
    if snapshots.exists(camera):
        camera.view_path.write(snapshots.latest(camera)[0])


@transaction.atomic
def delete(camera: Camera, actor: User) -> None:
    """Its zones go with it. Its spans and its alerts of digging stay."""
    for alert in Alert.objects.filter(subject=camera.subject):
        alerts.revise(alert, link="")
        if alert.is_unclosed:
            alerts.withdraw(alert, f"{actor} removed the camera.")
    _record(camera, actor, "removed a camera")
    discard(camera.folder)
    camera.delete()


def _tested(
    project: Project, address: str = "", user: str = "", password: str = ""
) -> tuple[dict[str, Any], Pixels | None]:
    if not address and (user or password):
        raise ValidationError({"address": "Give the address that this login is for."})
    return _first_that_works(project, links.readings(address, user, password) if address else [])


def _tested_login(camera: Camera, user: str, password: str) -> tuple[dict[str, Any], Pixels | None]:
    try:
        link = links.unsealed(camera.sealed)
    except BadInputError as error:
        raise ValidationError({"address": str(error)}) from None
    fresh = links.readings(link.shown + link.path, user or link.user, password or link.password)
    return _first_that_works(camera.project, fresh)


def _first_that_works(
    project: Project, readings: list[links.Link]
) -> tuple[dict[str, Any], Pixels | None]:
    for link in readings:
        try:
            picture = connection.test_picture(project.organisation, link)
        except BadInputError as error:
            if link is readings[-1] or str(error) != WRONG_LOGIN:
                raise ValidationError(str(error)) from None
        else:
            fields = {"address": link.shown, "sealed": link.sealed()}
            return fields | {"started_ts": time.time(), "cause": ""}, picture
    return {}, None


def _record(camera: Camera, actor: User, action: str, picture: Pixels | None = None) -> None:
    if picture is not None:
        snapshots.save(camera, picture, time.time())
    audit(camera.project, actor, action, f"{camera.name} {camera.address}".strip())
    publish(camera.project, "camera", id=camera.pk)
