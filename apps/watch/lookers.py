"""Shares the cores among the cameras, for the costly part of each look."""

import os
import time
from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from apps.watch.post import Post, Spotted

THREADS = min(os.process_cpu_count() or 1, 4)  # the one thread that weighs keeps up with no more
_POLL_S, _OVERDUE_S = 0.02, 2


class Lookers:
    def __init__(self) -> None:
        self.threads = ThreadPoolExecutor(THREADS, "looker")
        self.going: dict[Post, tuple[Future[Spotted], float]] = {}

    def begin(self, posts: Iterable[Post]) -> None:
        """Few are queued, so that a camera where work starts does not wait behind the rest."""
        now_ts = time.time()
        due = (post for post in posts if post not in self.going and post.is_due(now_ts))
        for post in sorted(due, key=lambda post: post.turn_ts)[: 2 * THREADS - len(self.going)]:
            self.going[post] = self.threads.submit(post.next_look()), time.monotonic()

    def ended(self) -> dict[Post, Future[Spotted]]:
        """After a moment's wait. One that hangs is among them, so that its watcher hangs too: it
        then falls silent, and another takes its cameras."""
        if not self.going:
            time.sleep(_POLL_S)
        wait([look for look, _ in self.going.values()], _POLL_S, FIRST_COMPLETED)
        return {
            post: self.going.pop(post)[0]
            for post, (look, began_s) in list(self.going.items())
            if look.done() or time.monotonic() - began_s > _OVERDUE_S
        }
