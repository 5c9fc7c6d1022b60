"""Who would hear it, how each person is reached, drills, and the delivery record."""

from functools import partial

from django import forms
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import Right, only, writes_need
from apps.alerts import channels, drills, kinds, people, reach
from apps.alerts.filters import DeliveryFilter
from apps.alerts.models import Alert, Channel, Delivery
from apps.alerts.people import Person
from apps.alerts.transports import SMS
from apps.alerts.transports.fields import PhoneField
from apps.projects.forms import AreaField
from apps.projects.gate import PortalRequest
from apps.web.forms import act, edit, paginate, posted, submit


class DrillForm(forms.Form):
    kind = forms.ChoiceField(label="As for", choices=kinds.ROUTED)
    area = AreaField()


class ContactForm(forms.Form):
    phone = PhoneField(
        label="Mobile number",
        required=False,
        help_text="With its country's code. Empty for no SMS.",
    )
    by_email = forms.BooleanField(label="Send alerts by email too", required=False)


def editable(request: PortalRequest, member_id: int) -> Person:
    if not (found := [each for each in people.of_project() if each.member.pk == member_id]):
        raise Http404
    if not people.may_edit(found[0], request.user, request.rights):
        raise PermissionDenied
    return found[0]


@writes_need(Right.RESPOND)
def who(request: PortalRequest, **_: str) -> HttpResponse:
    form = DrillForm(posted(request))
    if drill := submit(form, partial(drills.start, request.project, request.user)):
        return redirect(request.project.url("alert", drill.pk))
    found = reach.now(request.project)
    context = {
        "form": form,
        "reach": found,
        "others": reach.gaps(request.project, found),
        "editable": [
            hearer.person.member.pk
            for hearer in found.hearers
            if people.may_edit(hearer.person, request.user, request.rights)
        ],
        "has_sms": Channel.objects.filter(transport=SMS, is_on=True).exists(),
        "drill": Alert.objects.filter(kind=kinds.DRILL).first(),
    }
    return render(request, "alerts/reach.html", context)


@only(Right.RESPOND)
def contact(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    person = editable(request, pk)
    form = ContactForm(posted(request), initial=vars(person.contact))
    save = partial(people.set_contact, person, request.user)
    return edit(request, form, save, f"How to reach {person.user}", request.project.url("reach"))


@only(Right.RESPOND)
@require_POST
def test(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    send = partial(channels.test_person, request.project, request.user, editable(request, pk))
    return act(request, send, "The test is on its way. Its result appears below.")


def deliveries(request: PortalRequest, **_: str) -> HttpResponse:
    found = DeliveryFilter(request.GET, Delivery.objects.select_related("alert"))
    return render(request, "alerts/deliveries.html", {"page": paginate(request, found.qs, 50)})
