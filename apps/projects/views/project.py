"""A project's settings."""

from functools import partial

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import Right, only
from apps.accounts.models import AuditEntry, Member
from apps.projects import forms, invitations, services
from apps.projects.gate import PortalRequest
from apps.projects.models import Area, Assignment, Invitation, Project
from apps.web.forms import act, edit, paginate, posted, submit


def general(request: PortalRequest, **_: str) -> HttpResponse:
    project = request.project
    form = forms.SettingsForm(posted(request), instance=Project.objects.get(pk=project.pk))
    hours = forms.HoursForm(posted(request), project.working_hours)
    update = partial(services.update_project, project, request.user)
    saved = submit(form, partial(update, **hours.cleaned_data)) if hours.is_valid() else None
    if saved:
        messages.success(request, "Saved.")
        return redirect(request.path)
    return render(request, "projects/general.html", {"form": form, "hours": hours})


@only(Right.OWN)
@require_POST
def delete(request: PortalRequest, **_: str) -> HttpResponse:
    if not request.project.is_demo and request.POST.get("name", "").strip() != request.project.name:
        messages.error(request, "Nothing was deleted: that is not the project's name.")
        return redirect(request.project.url("settings"))
    remove = partial(services.delete_project, request.project, request.user)
    return act(request, remove, "The project has been deleted.", then="projects")


def areas(request: PortalRequest, **_: str) -> HttpResponse:
    form = forms.AreaForm(posted(request))
    if submit(form, partial(services.save_area, Area(project=request.project), request.user)):
        return redirect(request.path)
    return render(request, "projects/areas.html", {"form": form, "areas": Area.objects.all()})


@only(Right.MANAGE)
def area(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found = get_object_or_404(Area, pk=pk)
    form = forms.AreaForm(posted(request), initial={"name": found.name})
    rename = partial(services.save_area, found, request.user)
    return edit(request, form, rename, "Rename an area", request.project.url("areas"))


@require_POST
def delete_area(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    remove = partial(services.delete_area, get_object_or_404(Area, pk=pk), request.user)
    return act(request, remove, "The area has been deleted.")


@only(Right.MANAGE)
def people(request: PortalRequest, **_: str) -> HttpResponse:
    form = forms.InviteForm(posted(request))
    invite = partial(invitations.invite, request.organisation, request.project, request.user)
    sent = submit(form, invite)
    context = {
        "form": forms.InviteForm() if sent else form,
        "sent": sent,
        "owners": Member.objects.filter(is_owner=True).select_related("user"),
        "assignments": Assignment.objects.select_related("member__user"),
        "invitations": Invitation.objects.filter(project=request.project),
    }
    return render(request, "projects/people.html", context)


@only(Right.MANAGE)
def person(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    assignment, back = get_object_or_404(Assignment, pk=pk), request.project.url("people")
    form = forms.RolesForm(posted(request), initial={"roles": assignment.roles})
    save = partial(services.set_roles, assignment, request.user)
    return edit(request, form, save, f"Roles of {assignment.member.user}", back)


@require_POST
def remove_person(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    remove = partial(services.unassign, get_object_or_404(Assignment, pk=pk), request.user)
    return act(request, remove, "They can no longer open this project.")


@require_POST
def revoke_invitation(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    invitation = get_object_or_404(Invitation, pk=pk, project=request.project)
    return act(request, partial(invitations.revoke, invitation, request.user), "Withdrawn.")


@only(Right.MANAGE)
def audit(request: PortalRequest, **_: str) -> HttpResponse:
    entries = paginate(request, AuditEntry.objects.filter(project_id=request.project.pk), 50)
    return render(request, "projects/audit.html", {"page": entries})
