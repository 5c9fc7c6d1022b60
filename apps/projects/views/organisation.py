"""An organisation's projects, members and audit trail, for its owners."""

from functools import partial

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from apps.accounts import services as accounts
from apps.accounts.access import Right, only
from apps.accounts.models import AuditEntry, Member
from apps.projects import forms, invitations, services
from apps.projects.gate import PortalRequest
from apps.projects.models import Invitation
from apps.web.forms import act, edit, paginate, posted, submit


@only(Right.OWN)
def members(request: PortalRequest, org: str) -> HttpResponse:
    form = forms.EmailForm(posted(request))
    sent = submit(form, partial(invitations.invite, request.organisation, None, request.user))
    context = {
        "form": forms.EmailForm() if sent else form,
        "sent": sent,
        "members": Member.objects.select_related("user"),
        "invitations": Invitation.objects.select_related("project"),
    }
    return render(request, "projects/members.html", context)


@only(Right.OWN)
def rename(request: PortalRequest, org: str) -> HttpResponse:
    form = forms.OrganisationForm(posted(request), initial={"name": request.organisation.name})
    back = reverse("members", args=[org])
    save = partial(accounts.rename_organisation, request.organisation, request.user)
    return edit(request, form, save, "Rename the organisation", back)


@only(Right.OWN)
def new_project(request: PortalRequest, org: str) -> HttpResponse:
    form = forms.ProjectForm(posted(request))
    if project := submit(
        form, partial(services.create_project, request.organisation, request.user)
    ):
        return redirect(project.url("overview"))
    context = {
        "form": form,
        "title": "New project",
        "action": "Create",
        "back": reverse("projects"),
    }
    return render(request, "form_page.html", context)


@only(Right.OWN)
@require_POST
def set_owner(request: PortalRequest, org: str, pk: int) -> HttpResponse:
    member, is_owner = get_object_or_404(Member, pk=pk), request.POST.get("value") == "yes"
    then = "projects" if member.user == request.user else ""
    return act(request, partial(accounts.set_owner, member, request.user, is_owner), "Saved.", then)


@only(Right.OWN)
@require_POST
def remove_member(request: PortalRequest, org: str, pk: int) -> HttpResponse:
    member = get_object_or_404(Member, pk=pk)
    then = "projects" if member.user == request.user else ""
    return act(request, partial(accounts.remove_member, member, request.user), "Removed.", then)


@only(Right.OWN)
@require_POST
def revoke_invitation(request: PortalRequest, org: str, pk: int) -> HttpResponse:
    invitation = get_object_or_404(Invitation, pk=pk)
    return act(request, partial(invitations.revoke, invitation, request.user), "Withdrawn.")


@only(Right.OWN)
def audit(request: PortalRequest, org: str) -> HttpResponse:
    entries = paginate(request, AuditEntry.objects.all(), 50)
    return render(request, "projects/organisation_audit.html", {"page": entries})
