"""Redis as the cache. While it is down, each process counts logins and requests for itself."""

from collections.abc import Callable
from typing import Any

from django.core.cache.backends.locmem import LocMemCache
from django.core.cache.backends.redis import RedisCache

from apps.live import bell


def _or_own(name: str) -> Callable[..., Any]:
    def method(self: Cache, *args: Any, **kwargs: Any) -> Any:
        with bell.if_redis_answers() as is_up:
            if is_up:
                return getattr(RedisCache, name)(self, *args, **kwargs)
        return getattr(LocMemCache("own", {"max_entries": 100_000}), name)(*args, **kwargs)

    return method


class Cache(RedisCache):
    add, get, set, delete, incr = map(_or_own, ("add", "get", "set", "delete", "incr"))
    get_many, set_many = map(_or_own, ("get_many", "set_many"))

    def __init__(self, *args: Any) -> None:
        """Django makes a cache for each request's thread. They share one pool of connections."""
        super().__init__(*args)
        self._cache._pools = {0: bell.client().connection_pool}  # type: ignore[attr-defined]
