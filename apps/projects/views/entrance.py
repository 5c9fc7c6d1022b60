"""The ways in: the operator invites an organisation, and a person accepts an invitation."""

from functools import partial

from allauth.account.adapter import get_adapter
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from apps.accounts import addresses
from apps.accounts import services as accounts
from apps.accounts.access import Right, only
from apps.accounts.models import Organisation, User
from apps.projects import forms, invitations
from apps.projects.gate import PortalRequest
from apps.web.forms import edit, paginate, posted, submit


@only(Right.OPERATE)
def operator(request: PortalRequest) -> HttpResponse:
    form = forms.InviteOrganisationForm(posted(request))
    sent = submit(form, partial(invitations.invite_organisation, request.user))
    context = {
        "form": forms.InviteOrganisationForm() if sent else form,
        "sent": sent,
        "page": paginate(request, Organisation.objects.all()),
        "waiting_for_owner": set(invitations.ownerless()),
    }
    return render(request, "projects/operator.html", context)


@only(Right.OPERATE)
def networks(request: PortalRequest, pk: int) -> HttpResponse:
    organisation, back = get_object_or_404(Organisation, pk=pk), reverse("operator")
    form = forms.NetworksForm(
        posted(request), initial={"networks": "\n".join(organisation.networks)}
    )
    save = partial(addresses.grant, organisation, request.user)
    return edit(request, form, save, f"Networks for {organisation}", back)


@only(Right.OPERATE)
def password_link(request: PortalRequest) -> HttpResponse:
    form = forms.EmailForm(posted(request))
    link = submit(form, partial(accounts.password_link, actor=request.user))
    return render(request, "projects/password_link.html", {"form": form, "link": link})


@login_not_required
def invitation(request: HttpRequest, secret: str) -> HttpResponse:
    if not (found := invitations.find(secret)):
        return render(request, "projects/link_spent.html", status=404)
    holder = User.objects.filter(email=found.email).first()
    form = forms.NewcomerForm(posted(request))
    then = found.project.url("overview") if found.project else "projects"
    if not holder and (user := submit(form, partial(invitations.accept_as_newcomer, found))):
        get_adapter().login(request, user)
        return redirect(then)
    # Whoever sent the link has seen it, so it never opens an account that already exists.
    if holder and holder == request.user and request.method == "POST":
        invitations.accept(found, holder)
        return redirect(then)
    context = {"invitation": found, "holder": holder, "form": form}
    return render(request, "projects/invitation.html", context)
