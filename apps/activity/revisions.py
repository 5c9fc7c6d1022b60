"""What a process has worked out from a recording's spans, kept until they change."""

import threading
from collections.abc import Callable, Mapping, Sequence
from uuid import UUID

from cachetools import LRUCache

SLACK_S = 3600  # a live span can lie a moment outside its recording


class Kept[What]:
    def __init__(
        self,
        read: Callable[[list[int]], Mapping[int, What]],
        most: int,
        size: Callable[[What], int],
    ) -> None:
        self._read, self._lock, self._reading = read, threading.Condition(), set[int]()
        self._kept = LRUCache[int, tuple[UUID, What]](most, lambda its: size(its[1]))

    def of(self, recordings: Sequence[tuple[int, UUID]]) -> list[What]:
        """A revision is read before its spans, so what is kept is never older than it says."""
        with self._lock:
            # Two threads that read the same rows at once take four times as long as one.
            self._lock.wait_for(lambda: self._reading.isdisjoint(pk for pk, _ in recordings))
            kept = {pk: self._kept.get(pk) for pk, _ in recordings}
            found = {pk: its[1] for pk, now in recordings if (its := kept[pk]) and its[0] == now}
            stale = {pk: now for pk, now in recordings if pk not in found}
            self._reading |= stale.keys()
        try:
            fresh = self._read(list(stale)) if stale else {}
            with self._lock:
                for pk, now in stale.items():
                    found[pk] = fresh[pk]
                    self._kept[pk] = now, fresh[pk]
        finally:
            with self._lock:
                self._reading -= stale.keys()
                self._lock.notify_all()
        return [found[pk] for pk, _ in recordings]
