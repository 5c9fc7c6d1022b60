"""Connecting to a camera."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from apps.accounts.models import Organisation
from apps.cameras.links import Link
from apps.cameras.relay import Relay
from ml.detection.boxes import Pixels
from ml.errors import BadInputError
from ml.media import streams, video

PICTURE_PX = 960
TEST_WITHIN_S = 9


@contextmanager
def opened(organisation: Organisation, link: Link) -> Iterator[streams.Stream]:
    with Relay(organisation, link) as relay, _through(relay) as stream:
        yield stream


def test_picture(organisation: Organisation, link: Link) -> Pixels:
    """Or the cause of failure, soon."""
    until = time.monotonic() + TEST_WITHIN_S
    with Relay(organisation, link) as relay:
        late = "It sent no picture in time. On the camera, set a key frame at least every 4 s."
        timer = threading.Timer(until - time.monotonic(), relay.cut, [late])
        timer.start()
        try:
            with _through(relay) as stream:
                return video.upright(next(stream.frames())[1], PICTURE_PX, enlarge=False)
        finally:
            timer.cancel()


@contextmanager
def _through(relay: Relay) -> Iterator[streams.Stream]:
    try:
        with streams.opened(relay.link.through(relay.port), relay.link.place) as stream:
            yield stream
    except BadInputError as error:
        raise BadInputError(relay.cause or str(error)) from None
