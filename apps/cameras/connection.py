"""Connecting to a camera."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from apps.accounts.models import Organisation
from apps.cameras.links import LOOP, Link
from apps.cameras.relay import Relay
from apps.files.places import Place
from ml.detection.boxes import Pixels
from ml.errors import BadInputError
from ml.media import streams, video

PICTURE_PX = 960
TEST_WITHIN_S = 9
_RESTS = 50  # times that a loop's second clip is played


@contextmanager
def opened(organisation: Organisation, link: Link) -> Iterator[streams.Stream]:
    if link.scheme == LOOP:
        first, second = (Place(link.path) / f"loop-{number}.mp4" for number in range(2))
        with (
            first.local() as work,
            second.local() as rest,
            streams.looped([work, *[rest] * _RESTS]) as stream,
        ):
            yield stream
        return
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
