"""Changes to projects, their areas and their people."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import RestrictedError

from apps.accounts import services as accounts
from apps.accounts.models import Organisation, User
from apps.files.discarding import discard
from apps.projects.models import WHOLE_SITE, Area, Assignment, Invitation, Project
from apps.projects.roles import Role


def audit(project: Project, actor: object, action: str, detail: str = "") -> None:
    accounts.audit(
        project.organisation,
        actor,
        action,
        detail,
        project_id=project.pk,
        project_name=project.name,
    )


@transaction.atomic
def create_project(organisation: Organisation, actor: User, name: str, **fields: Any) -> Project:
    slug = accounts.free_slug(name, lambda slug: Project.objects.filter(slug=slug).exists())
    project = Project.objects.create(organisation=organisation, name=name, slug=slug, **fields)
    audit(project, actor, "created the project", name)
    return project


@transaction.atomic
def update_project(project: Project, actor: User, **fields: Any) -> Project:
    before = Project.objects.get(pk=project.pk)
    if changed := {name: new for name, new in fields.items() if getattr(before, name) != new}:
        Project.objects.filter(pk=project.pk).update(**changed)
        project.refresh_from_db()
        audit(project, actor, "changed the project", "; ".join(map(_in_words, changed.items())))
    return project


def _in_words(change: tuple[str, Any]) -> str:
    name, value = change
    if name == "working_hours":
        value = ", ".join("{day} {start}-{end}".format(**shift) for shift in value) or "none"
    return f"{name.replace('_', ' ')}: {value}"


@transaction.atomic
def delete_project(project: Project, actor: User) -> None:
    audit(project, actor, "deleted the project", project.name)
    discard(project.folder)
    project.delete()


@transaction.atomic
def save_area(area: Area, actor: User, name: str) -> Area:
    is_taken = Area.objects.filter(name__iexact=name).exclude(pk=area.pk).exists()
    if is_taken or name.lower() == WHOLE_SITE.lower():
        raise ValidationError({"name": "There is already an area with this name."})
    if area.pk:
        audit(area.project, actor, "renamed an area", f"{area.name} to {name}")
    else:
        audit(area.project, actor, "added an area", name)
    area.name = name
    area.save()
    return area


@transaction.atomic
def delete_area(area: Area, actor: User) -> None:
    try:
        area.delete()
    except RestrictedError:
        raise ValidationError(
            "This area has recordings, devices, elements, permits, planned tasks or alert "
            "settings. Rename it instead."
        ) from None
    audit(area.project, actor, "deleted an area", area.name)


@transaction.atomic
def set_roles(assignment: Assignment, actor: User, roles: list[str]) -> Assignment:
    assignment.roles = [role for role in Role.values if role in roles]
    assignment.save()
    if Role.MANAGER not in roles:
        _withdraw_invitations(assignment)
    detail = f"{assignment.member.user.email}: {', '.join(assignment.roles)}"
    audit(assignment.project, actor, "set roles", detail)
    return assignment


@transaction.atomic
def unassign(assignment: Assignment, actor: User) -> None:
    audit(assignment.project, actor, "removed a person", assignment.member.user.email)
    _withdraw_invitations(assignment)
    assignment.delete()


def _withdraw_invitations(assignment: Assignment) -> None:
    if not assignment.member.is_owner:
        Invitation.objects.filter(project=assignment.project, sender=assignment.member).delete()
