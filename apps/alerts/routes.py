"""Making and ordering the rules of who is told."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from apps.accounts.models import User
from apps.alerts import kinds, people
from apps.alerts.kinds import Severity
from apps.alerts.models import Channel, Route
from apps.projects.services import audit

MAX_ROUTES = 50
LONGEST_WAIT_MIN = 240


@transaction.atomic
def save(route: Route, actor: User, **fields: Any) -> Route:
    """A new one goes on top."""
    if not route.pk and Route.objects.count() >= MAX_ROUTES:
        raise ValidationError(f"A project can have at most {MAX_ROUTES} rules.")
    everybody = people.of_project()
    names = people.names(everybody)
    known = {
        "first": names,
        "then": names,
        "skips": set(Channel.objects.values_list("pk", flat=True)),
    }
    for name, value in fields.items():
        if name in known and (strange := [each for each in value if each not in known[name]]):
            raise ValidationError({name: f"{strange[0]} is not one of this project's."})
        setattr(route, name, value)
    _check(route)
    action = "changed an alert rule" if route.pk else "added an alert rule"
    route.save()
    audit(route.project, actor, action, f"{matched(route)}: {told(route, everybody)}")
    return route


@transaction.atomic
def move_up(route: Route, actor: User) -> None:
    routes = list(Route.objects.all())
    routes.insert(max(routes.index(route) - 1, 0), routes.pop(routes.index(route)))
    for position, each in enumerate(routes):
        each.position = position
    Route.objects.bulk_update(routes, ["position"])
    audit(route.project, actor, "moved an alert rule up", matched(route))


@transaction.atomic
def delete(route: Route, actor: User) -> None:
    audit(route.project, actor, "removed an alert rule", matched(route))
    route.delete()


def matched(route: Route) -> str:
    what = route.kinds_in_words or f"Every {route.severity or 'alert'}"
    return f"{what}{f' in {route.area}' if route.area else ''}, {route.get_hours_display().lower()}"


def told(route: Route, everybody: list[people.Person]) -> str:
    steps = [people.in_words(step, everybody) for step in route.steps]
    if not steps:
        return "Nobody, unless it is a danger"
    return " → ".join([*steps, "Owners"]) + ("" if route.escalates else " (escalates only dangers)")


def _check(route: Route) -> None:
    severities = {kinds.KINDS[kind].severity for kind in route.kinds}
    if route.severity and severities - {route.severity}:
        raise ValidationError({"severity": "Not all of those kinds have this severity."})
    if Severity.DANGER in {*severities, route.severity}:
        if not route.steps:
            raise ValidationError({"first": "Somebody must be told of a danger."})
        if not route.escalates:
            raise ValidationError({"escalates": "A danger always escalates."})
