"""The settings pages of the ways that alerts go out."""

from functools import partial
from typing import Any

from django import forms
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import Right, only
from apps.alerts import channels, people, sms_cap
from apps.alerts.kinds import Severity
from apps.alerts.models import Channel, Delivery
from apps.alerts.transports import TRANSPORTS
from apps.alerts.transports.contract import SecretField
from apps.projects.forms import AreaField
from apps.projects.gate import PortalRequest
from apps.web.forms import act, posted, submit

_UNSHOWN = "new_webhook"  # in the session: the one whose secret is still to be shown


class ChannelForm(forms.Form):
    """With its transport's own fields after the name. Those are checked by the service."""

    name = forms.CharField(max_length=100)
    severities = forms.MultipleChoiceField(
        label="Use it for",
        choices=Severity.choices,
        widget=forms.CheckboxSelectMultiple,
        help_text="Dangers are digs. Faults are unwatched cameras. Notices need no answer.",
    )
    area = AreaField(help_text="With an area, it is not used for alerts in the other areas.")
    is_on = forms.BooleanField(label="In use", required=False)

    def __init__(self, data: Any, channel: Channel) -> None:
        own = channel.way.form().fields
        initial = channels.plain_settings(channel) | vars(channel) | {"area": channel.area_id}
        super().__init__(data, initial=initial)
        self.own = list(own)
        for name, field in own.items():
            if isinstance(field, SecretField) and channel.pk:
                field.required, field.help_text = False, "Leave it empty to keep what is stored."
            self.fields[name] = field
        self.order_fields(["name", *own])

    def clean(self) -> dict[str, Any]:
        fields = dict(self.cleaned_data)
        settings = {name: fields.pop(name, "") for name in self.own}
        return fields | {"settings": settings}


@only(Right.MANAGE)
def overview(request: PortalRequest, **_: str) -> HttpResponse:
    rows = [
        {
            "channel": channel,
            "last": Delivery.objects.filter(channel=channel, is_capped=False).order_by("-pk")[:2],
            "sent": sms_cap.sent_today(channel),
            "cap": channel.readable_settings.get("daily_cap"),
        }
        for channel in Channel.objects.select_related("area")
    ]
    context = {"rows": rows, "transports": TRANSPORTS, "portal_mail": people.uses_portal_mail()}
    made = Channel.objects.filter(pk=request.session.pop(_UNSHOWN, 0)).first()
    return render(request, "alerts/channels.html", context | {"made": made})


@only(Right.MANAGE)
def new(request: PortalRequest, transport: str, **_: str) -> HttpResponse:
    if not (way := TRANSPORTS.get(transport)):
        raise Http404
    usual = {"name": way.label, "severities": channels.usual_severities(way)}
    return _page(request, Channel(project=request.project, transport=transport, **usual))


@only(Right.MANAGE)
def detail(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    return _page(request, get_object_or_404(Channel, pk=pk))


@require_POST
def test(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    send = partial(channels.test, get_object_or_404(Channel, pk=pk), request.user)
    return act(request, send, "The test is on its way. Its result appears below.")


@require_POST
def delete(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    remove = partial(channels.delete, get_object_or_404(Channel, pk=pk), request.user)
    return act(request, remove, "The channel has been removed.", request.project.url("channels"))


def _page(request: PortalRequest, channel: Channel) -> HttpResponse:
    form, is_new = ChannelForm(posted(request), channel), not channel.pk
    if submit(form, partial(channels.save, channel, request.user)):
        if is_new and "secret" in channel.settings:
            request.session[_UNSHOWN] = channel.pk
        return redirect(request.project.url("channels"))
    return render(request, "alerts/channel.html", {"form": form, "channel": channel})
