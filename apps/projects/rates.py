"""How many requests a minute a caller, and an organisation, may make."""

import time

from django.conf import settings
from django.core.cache import cache

from apps.accounts.models import Organisation


def is_too_many_for(caller: str) -> bool:
    return _count(caller) > settings.REQUESTS_A_MINUTE


def is_too_many_in(organisation: Organisation) -> bool:
    most = organisation.requests_a_minute
    return bool(most and _count(f"organisation:{organisation.pk}") > most)


def is_vital(route: str) -> bool:
    """An organisation's limit stops no alarm from being raised, heard or answered."""
    return route.removeprefix("api-").startswith(("alert", "chunks"))


def wait_s() -> int:
    return 60 - int(time.time()) % 60


def _count(who: str) -> int:
    key = f"rate:{who}:{time.time() // 60:.0f}"
    try:
        return cache.incr(key)
    except ValueError:
        cache.set(key, 1, 61)
        return 1
