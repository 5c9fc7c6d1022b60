"""The token of whatever sends data: a sensor or a wearer, each with a `token` field."""

from collections.abc import Callable
from typing import Any

from django.db import transaction

from apps.projects.models import DeviceToken

Record = Callable[[str], None]  # writes an action to the audit trail


@transaction.atomic
def issue_token(holder: Any, record: Record, is_worn: bool = False) -> str:
    """The earlier token stops working."""
    revoke_token(holder, record)
    holder.token = DeviceToken(project=holder.project, name=str(holder), is_worn=is_worn)
    secret: str = holder.token.issue()
    holder.save(update_fields=["token"])
    record("issued a device token")
    return secret


@transaction.atomic
def revoke_token(holder: Any, record: Record) -> None:
    current = type(holder).objects.filter(pk=holder.pk).values("token")
    if DeviceToken.objects.filter(pk__in=current).delete()[0]:
        holder.token = None
        record("revoked a device token")
