"""The roles, and the rights that each gives in a project."""

from collections.abc import Iterable

from django.db import models

from apps.accounts.access import Right


class Role(models.TextChoices):
    VIEWER = "viewer", "Viewer: reads everything but one person's activity"
    SUPERVISOR = "supervisor", "Supervisor: also answers alerts and draws zones"
    INSPECTOR = "inspector", "Inspector: also corrects activity, and runs and signs inspections"
    MANAGER = (
        "manager",
        "Manager: all of that but signing, and uploads, people, devices and settings",
    )
    HEALTH = "health", "Occupational health: reads, and may see and export one wearer's activity"


_RIGHTS = {
    Role.VIEWER: {Right.READ},
    Role.SUPERVISOR: {Right.READ, Right.RESPOND, Right.GUARD},
    Role.INSPECTOR: {Right.READ, Right.DECIDE, Right.SIGN},
    Role.MANAGER: {
        Right.READ,
        Right.RESPOND,
        Right.GUARD,
        Right.DECIDE,
        Right.RECORD,
        Right.WEARERS,
        Right.MANAGE,
    },
    Role.HEALTH: {Right.READ, Right.WEARERS, Right.PERSONAL},
}


def rights_of(roles: Iterable[str]) -> set[Right]:
    return {right for role in roles for right in _RIGHTS[Role(role)]}
