"""The pages of rules and mutes."""

import time
from functools import partial
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from apps.accounts.access import Right, only
from apps.alerts import kinds as known
from apps.alerts import mutes, people, routes
from apps.alerts.kinds import Severity
from apps.alerts.models import Alert, Channel, Mute, Route
from apps.projects.forms import AreaField
from apps.projects.gate import PortalRequest
from apps.web.forms import EdgeField, act, edit, paginate, posted


class Ticks(forms.TypedMultipleChoiceField):
    widget = forms.CheckboxSelectMultiple


class RouteForm(forms.Form):
    kinds = Ticks(choices=known.ROUTED, required=False, help_text="Tick none for every kind.")
    severity = forms.ChoiceField(choices=[("", "Any"), *Severity.choices], required=False)
    area = AreaField(help_text="“Whole site” is every area.")
    hours = forms.ChoiceField(choices=Route.Hours.choices)
    first = Ticks(label="Tell at once", required=False)
    then = Ticks(
        label="If nobody acknowledges", required=False, help_text="After them, the owners."
    )
    wait_min = forms.IntegerField(
        label="Minutes to wait at each step",
        min_value=1,
        max_value=routes.LONGEST_WAIT_MIN,
        required=False,
        help_text="Empty: 2 for a danger, 15 for a warning, 30 for a fault.",
    )
    escalates = forms.BooleanField(label="Pass it on if nobody acknowledges", required=False)
    skips = Ticks(
        label="Leave out these channels",
        coerce=int,
        required=False,
        help_text="A danger is texted and mailed regardless.",
    )

    def __init__(self, data: Any, route: Route) -> None:
        super().__init__(data, initial=vars(route) | {"area": route.area_id})
        channels = list(Channel.objects.values_list("pk", "name"))
        for name, choices in (
            ("first", who := list(people.names(people.of_project()).items())),
            ("then", who),
            ("skips", channels),
        ):
            self.fields[name].choices = choices  # type: ignore[attr-defined]
        if not channels:
            del self.fields["skips"]


class MuteForm(forms.Form):
    kinds = Ticks(choices=known.ROUTED, error_messages={"required": "Choose at least one kind."})
    area = AreaField(help_text="“Whole site” is every area.")
    reason = forms.CharField(max_length=200)
    end_ts = EdgeField(min, label="Until", help_text="What is still going on then will alarm.")


def rules(request: PortalRequest, **_: str) -> HttpResponse:
    names = dict(Channel.objects.values_list("pk", "name"))
    everybody = people.of_project()
    rows = [
        (
            route,
            routes.matched(route),
            routes.told(route, everybody),
            [names[k] for k in route.skips if k in names],
        )
        for route in Route.objects.select_related("area")
    ]
    usual = [
        (
            severity.label,
            [known.KINDS[kind].label for kind in known.of(severity) if kind != known.DRILL],
            known.WAIT_MIN.get(severity),
        )
        for severity in Severity
    ]
    return render(request, "alerts/routes.html", {"rows": rows, "usual": usual})


@only(Right.MANAGE)
def rule(request: PortalRequest, pk: int | None = None, **_: str) -> HttpResponse:
    fresh = Route(project=request.project, first=["supervisor"], then=["manager"])
    route = get_object_or_404(Route, pk=pk) if pk is not None else fresh
    form, save = RouteForm(posted(request), route), partial(routes.save, route, request.user)
    title = "Change a rule" if pk else "Add a rule"
    return edit(request, form, save, title, request.project.url("routes"))


@require_POST
def move_rule(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    move = partial(routes.move_up, get_object_or_404(Route, pk=pk), request.user)
    return act(request, move, "The rule has been moved up.")


@require_POST
def delete_rule(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    remove = partial(routes.delete, get_object_or_404(Route, pk=pk), request.user)
    return act(request, remove, "The rule has been removed.")


def all_mutes(request: PortalRequest, **_: str) -> HttpResponse:
    rows = Mute.objects.select_related("area").order_by("-end_ts")
    return render(request, "alerts/mutes.html", {"page": paginate(request, rows)})


@only(Right.GUARD)
def new_mute(request: PortalRequest, pk: int | None = None, **_: str) -> HttpResponse:
    """Of some kinds, or of alerts like one: of its kind, from its zone, camera or area."""
    form = MuteForm(posted(request), initial={"end_ts": time.time() + 3600})
    create, title = partial(mutes.create, request.project, request.user), "Mute alerts"
    if pk is not None:
        like = get_object_or_404(Alert, pk=pk)
        del form.fields["kinds"], form.fields["area"]
        where = {"subject": like.subject} if like.subject else {"area": like.area}
        create, title = partial(create, kinds=[like.kind], **where), f"Mute “{like.title}”"
    return edit(request, form, create, title, request.project.url("mutes"), "Mute")


@only(Right.GUARD)
@require_POST
def end_mute(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    end = partial(mutes.end, get_object_or_404(Mute, pk=pk), request.user)
    return act(request, end, "The mute has ended.")
