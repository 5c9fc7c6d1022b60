"""A thread that stays connected to one camera, and holds only its newest frame."""

import logging
import threading
import time

from apps.accounts.models import Organisation
from apps.cameras import connection, links
from apps.cameras.models import Camera
from ml.errors import BadInputError
from ml.media.streams import WRONG_LOGIN, Stream
from ml.media.video import Timed

_LONGEST_WAIT_S = 8
_AFTER_WRONG_LOGIN_S = 60  # cameras lock an account that keeps failing
_STEADY_S = 30

logger = logging.getLogger(__name__)


class Feed(threading.Thread):
    def __init__(self, camera: Camera) -> None:
        super().__init__(name=f"camera {camera.pk}", daemon=True)
        self.organisation: Organisation = camera.project.organisation
        self.sealed, self.stopping = camera.sealed, threading.Event()
        self.newest: Timed | None = None
        self.stream: Stream | None = None  # the last one that gave a picture
        self.cause = ""

    def serves(self, camera: Camera) -> bool:
        networks = camera.project.organisation.networks
        return (camera.sealed, networks) == (self.sealed, self.organisation.networks)

    def run(self) -> None:
        wait_s = 0.0
        while not self.stopping.wait(wait_s):
            began = time.monotonic()
            try:
                self._read()
            except BadInputError as error:
                self.cause = str(error)
            except Exception as error:  # whose text might hold the address
                logger.error("The feed of %s failed with %s", self.name, type(error).__name__)
                self.cause = "Its video cannot be read."
            was_steady = time.monotonic() - began > _STEADY_S
            wait_s = 0.5 if was_steady else min(max(2 * wait_s, 0.5), _LONGEST_WAIT_S)
            wait_s = _AFTER_WRONG_LOGIN_S if self.cause == WRONG_LOGIN else wait_s

    def _read(self) -> None:
        with connection.opened(self.organisation, links.unsealed(self.sealed)) as stream:
            for timed in stream.frames():
                if self.stopping.is_set():
                    return
                self.newest, self.stream, self.cause = timed, stream, ""
