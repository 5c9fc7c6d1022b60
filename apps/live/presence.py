"""Who has the portal open now."""

import time

from django.core.cache import cache

_FRESH_S = 15


def note(user_id: int, socket: int, is_armed: bool | None) -> None:
    """None, once it has closed."""
    sockets = _sockets(user_id) | {socket: (time.time(), is_armed)}
    cache.set(f"present:{user_id}", sockets, _FRESH_S)


def of(user_id: int) -> str:
    """`armed` if one of their browsers can sound, else `silent` if one is open."""
    armed = [is_armed for _, is_armed in _sockets(user_id).values()]
    return "armed" if any(armed) else "silent" if armed else ""


def _sockets(user_id: int) -> dict[int, tuple[float, bool | None]]:
    return {
        socket: (at_ts, is_armed)
        for socket, (at_ts, is_armed) in cache.get(f"present:{user_id}", {}).items()
        if is_armed is not None and time.time() - at_ts < _FRESH_S
    }
