"""What a camera's alert keeps: a marked still, a clip, and the frames that the model was shown."""

import json
import logging
import zipfile
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from apps.alerts import services as alerts
from apps.alerts.models import Alert
from apps.files import room
from ml.detection.boxes import Pixels
from ml.errors import BadInputError
from ml.excavation import drawing
from ml.excavation.guard import Sight
from ml.excavation.rules import Incident
from ml.media import clips, pictures

BEFORE_S, AFTER_S = 10.2, 4  # a frame or two over, so that a clip starts a full 10 s before
CLIP_EVERY_S = 0.1

logger = logging.getLogger(__name__)


def memory() -> deque[Sight]:
    """For the looks that lead up to an alert."""
    return deque(maxlen=10)


def keep_still(alert: Alert, incident: Incident, picture: Pixels, sights: Iterable[Sight]) -> None:
    *_, last = sights = list(sights)
    with _whatever_the_disk(alert):
        marked = drawing.marked(picture, incident.zone.outline, last.boxes, incident.point)
        alert.file("still").write(pictures.jpeg(marked))
        with alert.file("frames").draft() as path, zipfile.ZipFile(path, "w") as frames:
            found = {}
            for number, sight in enumerate(sights):
                frames.writestr(name := f"images/{number}.jpg", pictures.jpeg(sight.pixels, 92))
                found[name] = {
                    "before_s": round(last.time_s - sight.time_s, 2),
                    "boxes": sight.boxes.listed(4),
                }
            frames.writestr("found.json", json.dumps(found, indent=1))
        alerts.revise(alert, has_still=True, has_frames=True)


def keep_clip(
    alert: Alert, incident: Incident, raised_s: float, timed: Iterable[tuple[float, Pixels]]
) -> None:
    """`timed` should reach from BEFORE_S before `raised_s` to AFTER_S after it."""
    if room.is_scarce():
        return
    wanted = (each for each in timed if -BEFORE_S <= each[0] - raised_s <= AFTER_S)
    with _whatever_the_disk(alert):
        outlined = ((t, drawing.marked(pixels, incident.zone.outline)) for t, pixels in wanted)
        with alert.file("clip").draft() as path:
            first_s = clips.write(path, outlined)
        alerts.revise(alert, clip_lead_s=round(raised_s - first_s, 2))


@contextmanager
def _whatever_the_disk(alert: Alert) -> Iterator[None]:
    """An alert with no pictures is still an alert, and the watch goes on."""
    try:
        yield
    except (OSError, BadInputError) as error:
        logger.warning("The evidence of alert %s could not be kept: %s", alert.pk, error)
