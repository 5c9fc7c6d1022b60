"""Claims what is due to be sent, and writes down how each attempt went."""

import time
from copy import copy
from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet
from django_scopes import scopes_disabled

from apps.alerts import escalation, messages, outbox, sirens, sms_cap
from apps.alerts.models import Delivery
from apps.alerts.transports import contract
from apps.alerts.transports.contract import Message, Receipt, TransportError
from apps.live.events import publish
from apps.projects.tenancy import inside
from ml.errors import BadInputError

TERM_S = 4
_MOST_IN_A_MESSAGE = 4  # so that all fit in an SMS
_WAITS_S = (2, 5, 15, 30, 60)  # and then the last, again and again
_MOST_ATTEMPTS = 360
# After this many that people may each have read, the next waits much longer.
_MOST_UNKNOWN, _UNKNOWN_WAIT_S = 3, 900

Outcome = Receipt | TransportError


@dataclass(frozen=True)
class Attempt:
    """One message on its way. `send` touches no database, so any thread can run it."""

    deliveries: list[Delivery]
    message: Message

    def send(self) -> Outcome:
        first = self.deliveries[0]
        try:
            settings = first.channel.settings if first.channel else {}
            policy = first.project.organisation if first.channel else None
            return contract.attempt(policy, lambda: first.way.send(settings, self.message))
        except BadInputError as error:
            return TransportError(str(error), is_permanent=True)
        except TransportError as error:
            return error


def due(within_s: float = 0) -> list[Delivery]:
    """Of every project, the urgent first."""
    with scopes_disabled():
        rows = outbox.unsent(_whole(Delivery.objects.filter(due_ts__lte=time.time() + within_s)))
        return list(rows.order_by("-is_urgent", "pk"))


def claim(delivery: Delivery) -> Attempt | None:
    """With whatever else is waiting for the same recipient. None if there is nothing to send."""
    with inside(delivery.project), transaction.atomic():
        outbox.drop_unwanted(place := outbox.same_place(delivery))
        waiting = outbox.unsent(_whole(place))
        if not (rows := list(waiting.filter(pk=delivery.pk))):
            return None
        if delivery.way.groups and delivery.alert_id:
            others = waiting.filter(alert__isnull=False).exclude(pk=delivery.pk)
            rows += others.order_by("-is_urgent", "pk")[: _MOST_IN_A_MESSAGE - 1]
        now = time.time()
        for row in rows:
            row.started_ts, row.sent_ts, row.lease_until_ts = now, now, now + TERM_S
        Delivery.objects.bulk_update(rows, ["started_ts", "sent_ts", "lease_until_ts"])
        if (
            (channel := rows[0].channel)
            and not channel.is_on
            and delivery.event != Delivery.Event.OFF
        ):
            record(rows, TransportError("Its channel is turned off.", is_permanent=True))
            return None
        if refusal := sms_cap.refusal(rows):
            Delivery.objects.filter(pk__in=[row.pk for row in rows]).update(is_capped=True)
            record(rows, refusal)
            return None
        sirens.note_switching(rows[0])
        return Attempt(rows, messages.of(rows))


def renew(deliveries: list[Delivery]) -> None:
    with scopes_disabled():
        held = Delivery.objects.filter(pk__in=[each.pk for each in deliveries])
        held.update(lease_until_ts=time.time() + TERM_S)


def recover(but: list[Delivery]) -> None:
    """What a courier was sending when it died may have arrived, or may not."""
    with scopes_disabled():
        rows = _whole(Delivery.objects.exclude(pk__in=[each.pk for each in but]))
        lost = list(rows.filter(state=Delivery.State.QUEUED, lease_until_ts__lt=time.time()))
    for each in lost:
        record([each], TransportError("The portal stopped while sending it.", is_unknown=True))


def record(deliveries: list[Delivery], outcome: Outcome) -> None:
    project = deliveries[0].project
    with inside(project), transaction.atomic():
        rows = Delivery.objects.filter(pk__in=[each.pk for each in deliveries])
        for row in _whole(rows.filter(state=Delivery.State.QUEUED)):
            if isinstance(outcome, Receipt):
                is_there = outcome.is_delivered
                row.state = Delivery.State.DELIVERED if is_there else Delivery.State.ACCEPTED
                row.reference, row.sent_ts = outcome.reference, outcome.sent_ts or row.sent_ts
                row.save()
            else:
                fail(row, outcome)
            publish(project, "delivery", alert=row.alert_id)


def fail(row: Delivery, error: TransportError) -> None:
    row.state = Delivery.State.UNKNOWN if error.is_unknown else Delivery.State.FAILED
    wait_s = _wait_s(row, error)
    row.error, row.is_last = str(error)[:400], wait_s is None
    row.save()
    if wait_s is not None:
        again = copy(row)
        again.pk, again.attempt, again.is_last = None, row.attempt + 1, True
        again.state, again.error, again.due_ts = Delivery.State.QUEUED, "", time.time() + wait_s
        again.started_ts = again.sent_ts = again.lease_until_ts = None
        again.save()
    escalation.pass_on_if_lost(row)


def _wait_s(row: Delivery, error: TransportError) -> float | None:
    """Until the next attempt, if there is to be one. A message twice is better than none."""
    is_refused = error.is_permanent and row.event != Delivery.Event.OFF
    is_spent = row.attempt >= _MOST_ATTEMPTS or row.event == Delivery.Event.TEST
    if is_refused or is_spent or not row.is_wanted or sirens.is_overtaken(row):
        return None
    earlier = Delivery.objects.filter(alert=row.alert_id, key=row.key, state=Delivery.State.UNKNOWN)
    if row.way.groups and error.is_unknown and earlier.count() + 1 >= _MOST_UNKNOWN:
        return _UNKNOWN_WAIT_S if row.alert and row.alert.is_ringing else None
    return max(_WAITS_S[: row.attempt][-1], error.wait_s)


def _whole(deliveries: QuerySet[Delivery]) -> QuerySet[Delivery]:
    return deliveries.select_related("project__organisation", "alert__project", "channel")
