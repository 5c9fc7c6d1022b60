"""Which rule an alert falls under, and the steps that follow from it."""

from typing import TypedDict

from apps.alerts import kinds
from apps.alerts.kinds import Severity
from apps.alerts.models import Channel, Route
from apps.alerts.people import OWNER
from apps.projects.models import Project
from apps.projects.roles import Role

USUAL = [[Role.SUPERVISOR.value], [Role.MANAGER.value], [OWNER]]


class Chain(TypedDict):
    kind: str  # whose severity picks the channels
    steps: list[list[str]]  # of roles and people
    wait_s: float | None  # None: it passes on only from a step that reaches nobody
    skips: list[int]  # channels


def of(project: Project, kind: str, area_id: int | None, at_ts: float) -> Chain:
    if kind == kinds.SMS_CAP:  # for those whose messages stop, and those who can raise it
        return Chain(kind=kind, steps=[USUAL[0] + USUAL[1], USUAL[2]], wait_s=None, skips=[])
    return under(_route(project, kind, area_id, at_ts), kind)


def under(route: Route | None, kind: str) -> Chain:
    """No rule keeps a danger from escalating, or from being texted and mailed."""
    severity = kinds.KINDS[kind].severity
    wait_min, steps, skips = kinds.WAIT_MIN.get(severity), USUAL, []
    if route:
        is_danger = severity == Severity.DANGER
        steps = [*route.steps, [OWNER]] if route.steps else []
        wait_min = (route.wait_min or wait_min) if route.escalates or is_danger else None
        left_out = Channel.objects.filter(pk__in=route.skips)
        skips = [each.pk for each in left_out if not (is_danger and each.way.reaches == "person")]
    return Chain(kind=kind, steps=steps, wait_s=wait_min and 60 * wait_min, skips=skips)


def _route(project: Project, kind: str, area_id: int | None, at_ts: float) -> Route | None:
    """A rule that tells nobody never applies to a danger."""
    severity = kinds.KINDS[kind].severity
    hours = Route.Hours.OUTSIDE if project.is_closed(at_ts) else Route.Hours.WORKING
    for route in Route.objects.filter(
        severity__in=["", severity], hours__in=[Route.Hours.ANY, hours]
    ):
        if route.matches(kind, area_id) and (route.steps or severity != Severity.DANGER):
            return route
    return None
