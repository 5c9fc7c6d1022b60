"""In a cluster, tells every web process at once that there are new events. It only hurries."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

import redis
from django.conf import settings

_CHANNEL = "siteportal.events"
_SHUNNED_S = 3
_failed_at = -float("inf")

has_rung = threading.Event()
is_heard = threading.Event()


@cache
def client() -> redis.Redis:
    return redis.Redis.from_url(settings.REDIS_URL, socket_connect_timeout=1, socket_timeout=1)


@contextmanager
def if_redis_answers() -> Iterator[bool]:
    """Gives False soon after a failure, so that a silent Redis does not slow every request."""
    global _failed_at
    try:
        yield time.monotonic() - _failed_at > _SHUNNED_S
    except redis.RedisError:
        _failed_at = time.monotonic()


def ring() -> None:
    with if_redis_answers() as is_up:
        if is_up:
            client().publish(_CHANNEL, "")


@cache
def start_listening() -> None:
    threading.Thread(target=_listen, daemon=True).start()


def _listen() -> None:
    while True:
        with suppress(redis.RedisError), client().pubsub() as line:
            line.subscribe(_CHANNEL)
            while True:
                if line.get_message(timeout=30):
                    is_heard.set()
                    has_rung.set()
        is_heard.clear()
        time.sleep(1)
