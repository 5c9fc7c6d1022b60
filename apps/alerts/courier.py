"""The service that escalates alerts and sends their messages. It runs no model.

It alone writes to the database; each message and each poll gets a thread, so that a slow service
delays only itself.
"""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from apps.alerts import attempts, drills, escalation, receipts, sirens
from apps.alerts.models import Delivery
from apps.files.errors import outage
from apps.jobs import patience, processes

TICK_S = 0.2
POLL_S = 4
_AT_ONCE = 8  # messages through one channel
_LAST_WORDS_S = 3

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Errand:
    lane: Hashable
    result: Future[Any]
    finish: Callable[[Any], None]
    deliveries: list[Delivery] = field(default_factory=list)


class Courier:
    def __init__(self) -> None:
        self.errands: list[_Errand] = []
        self.polled_ts = self.renewed_ts = 0.0

    def run(self, stopping: threading.Event) -> None:
        """As it stops it turns the sirens off, since nothing would be left to."""
        is_eldest = not _whatever_happens(processes.alive("courier").exists)
        patience.give_up_soon()
        while not stopping.wait(TICK_S):
            self.tick(is_eldest := bool(_whatever_happens(partial(processes.is_eldest, "courier"))))
        if not is_eldest:
            return
        sirens.silence_due(is_stopping=True)
        deadline = time.monotonic() + _LAST_WORDS_S
        offs = [each for each in attempts.due(within_s=3600) if each.event == Delivery.Event.OFF]
        while time.monotonic() < deadline:
            self._collect()
            self._send(offs)
            if not self.errands:
                return
            time.sleep(TICK_S / 4)

    def tick(self, is_on_duty: bool = True) -> None:
        """One courier is on duty. Any other only finishes what it has begun."""
        duties = (
            escalation.advance_due,
            sirens.silence_due,
            lambda: self._send(attempts.due()),
            self._poll,
        )
        for step in (self._collect, self._keep_leases, *(duties if is_on_duty else ())):
            _whatever_happens(step)

    def _collect(self) -> None:
        for errand in [errand for errand in self.errands if errand.result.done()]:
            try:
                errand.finish(errand.result.result())
            except Exception as error:
                if outage(error):  # it is written down later, so that it is not sent twice
                    continue
                logger.exception("The courier could not record a message")
            self.errands.remove(errand)

    def _keep_leases(self) -> None:
        if abs(time.time() - self.renewed_ts) >= attempts.TERM_S / 4:
            self.renewed_ts = time.time()
            if mine := [each for errand in self.errands for each in errand.deliveries]:
                attempts.renew(mine)
            attempts.recover(but=mine)

    def _send(self, due: list[Delivery]) -> None:
        busy = Counter(errand.lane for errand in self.errands)
        for each in due:
            lane = each.project_id, each.channel_id
            if busy[lane] < (1 if each.way.is_siren else _AT_ONCE):  # on and off must keep order
                busy[lane] += bool(_whatever_happens(partial(self._begin, lane, each)))

    def _begin(self, lane: Hashable, delivery: Delivery) -> bool:
        if attempt := attempts.claim(delivery):
            finish = partial(attempts.record, attempt.deliveries)
            self.errands.append(_Errand(lane, _aside(attempt.send), finish, attempt.deliveries))
        return bool(attempt)

    def _poll(self) -> None:
        if abs(time.time() - self.polled_ts) >= POLL_S:
            self.polled_ts = time.time()
            drills.end_due()
            for channel in receipts.awaited():
                if not any(errand.lane == channel for errand in self.errands):
                    news = _aside(partial(receipts.fetch, channel))
                    self.errands.append(_Errand(channel, news, partial(receipts.apply, channel)))


def _aside(work: Callable[[], Any]) -> Future[Any]:
    result = Future[Any]()
    threading.Thread(target=lambda: result.set_result(work()), daemon=True).start()
    return result


def _whatever_happens(step: Callable[[], Any]) -> Any:
    try:
        return step()
    except Exception:  # what it was to do is still in the database
        logger.exception("The courier failed, and will try again")
        return None
