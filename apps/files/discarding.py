"""The only way in which a stored file is deleted."""

import logging
import time

from django.db import transaction

from apps.files.models import Discarded, Hold
from apps.files.places import Place, store

logger = logging.getLogger(__name__)


def discard(*places: Place) -> None:
    """Call it in the transaction that deletes their rows, so that both happen or neither."""
    rows = Discarded.objects.bulk_create(Discarded(key=place.key) for place in places)
    transaction.on_commit(lambda: _erase(rows), robust=True)


def sweep() -> None:
    """What a crash, an outage or a backup held up."""
    _erase(list(Discarded.objects.order_by("pk")[:1000]))


def _erase(rows: list[Discarded]) -> None:
    for row in rows:
        if Hold.objects.filter(until_ts__gt=time.time()).exists():
            return
        try:
            store().erase(row.key)
        except OSError as error:
            logger.warning("%s will be deleted later: %s", row.key, error)
        else:
            Discarded.objects.filter(pk=row.pk).delete()
