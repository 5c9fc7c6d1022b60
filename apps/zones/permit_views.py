"""The pages of permits, which are issued for zones or for an area."""

import time
from functools import partial
from typing import Any

from django import forms
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.accounts.access import Right, only
from apps.permits import services
from apps.permits.models import Permit
from apps.projects.forms import AreaField
from apps.projects.gate import PortalRequest
from apps.web.forms import EdgeField, edit, paginate, posted, submit
from apps.zones.models import Zone

_USUAL_S = 4 * 3600


class ZonesField(forms.ModelMultipleChoiceField):
    widget = forms.CheckboxSelectMultiple

    def label_from_instance(self, zone: Any) -> str:
        return f"{zone} ({zone.camera})"


class PermitForm(forms.Form):
    reference = forms.CharField(max_length=60, help_text="Its number on your own permit form.")
    issuer = forms.CharField(label="Issued by", max_length=100)
    start_ts = EdgeField(max, label="From")
    end_ts = EdgeField(min, label="Until")

    field_order = ["reference", "issuer", "zones", "area", "method"]


class DigForm(PermitForm):
    zones = ZonesField(
        None,
        error_messages={"required": "Choose at least one zone."},
        help_text="Where two cameras see the same ground, choose both zones.",
    )
    method = forms.ChoiceField(choices=Permit.Method.choices[:3], widget=forms.RadioSelect)


class HeardForm(PermitForm):
    area = AreaField()
    method = forms.ChoiceField(
        label="For",
        choices=Permit.Method.choices[3:],
        widget=forms.RadioSelect,
        help_text="Hot work is grinding and welding. Grinding out of hours needs both permits.",
    )


class ExtendForm(forms.Form):
    end_ts = EdgeField(min, label="Until")


class RevokeForm(forms.Form):
    reason = forms.CharField(max_length=200, help_text="From now, its work raises the alarm.")


def permits(request: PortalRequest, **_: str) -> HttpResponse:
    is_current, show = Q(end_ts__gt=time.time(), revoked_ts=None), request.GET.get("show", "")
    rows = Permit.objects.filter(~is_current if show == "over" else is_current)
    context = {
        "page": paginate(request, rows if show == "over" else rows.order_by("start_ts", "pk")),
        "show": show,
        "has_zones": Zone.objects.exists(),
    }
    return render(request, "permits/permits.html", context)


@only(Right.GUARD)
def new(request: PortalRequest, **_: str) -> HttpResponse:
    initial = {"issuer": request.user, "start_ts": time.time(), "end_ts": time.time() + _USUAL_S}
    is_to_dig = "heard" not in request.GET
    form = (DigForm if is_to_dig else HeardForm)(posted(request), initial=initial)
    if is_to_dig:
        form.fields["zones"].queryset = Zone.objects.select_related("camera")  # type: ignore[attr-defined]
    form.fields["end_ts"].help_text = f"Times are the site's: {request.project.time_zone}."
    if issued := submit(form, partial(services.issue, request.project, request.user)):
        return redirect(request.project.url("permit", issued.pk))
    back = request.project.url("permits")
    title = "Issue a permit " + ("to dig" if is_to_dig else "for hot or noisy work")
    context = {"form": form, "title": title, "action": "Issue", "back": back}
    return render(request, "form_page.html", context)


def permit(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found = get_object_or_404(Permit, pk=pk)
    work = paginate(request, found.work.select_related("recording__project__organisation"), 50)
    return render(request, "permits/permit.html", {"permit": found, "page": work})


@only(Right.GUARD)
def extend(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found = get_object_or_404(Permit, pk=pk)
    form = ExtendForm(posted(request), initial={"end_ts": found.end_ts + 3600})
    service, back = partial(services.extend, found, request.user), request.project.url("permit", pk)
    return edit(request, form, service, f"Extend permit {found}", back, "Extend")


@only(Right.GUARD)
def revoke(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found, form = get_object_or_404(Permit, pk=pk), RevokeForm(posted(request))
    service, back = partial(services.revoke, found, request.user), request.project.url("permit", pk)
    return edit(request, form, service, f"Revoke permit {found}", back, "Revoke")
