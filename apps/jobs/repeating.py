"""Work that is done again and again, beside whatever else a process does."""

import logging
import threading
from collections.abc import Callable
from itertools import chain, cycle

from django.db import connection

logger = logging.getLogger(__name__)


def repeat(action: Callable[[], object], every_s: float, at_once: bool = False) -> threading.Event:
    """Run on a thread of its own until the returned event is set."""
    stop = threading.Event()

    def loop() -> None:
        waits_s = chain([0] * at_once, cycle([every_s]))
        while not stop.wait(next(waits_s)):
            try:
                action()
            except Exception:
                logger.exception("%s failed, and will run again", action.__name__)
        connection.close()

    threading.Thread(target=loop, daemon=True).start()
    return stop
