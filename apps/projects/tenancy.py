"""Who may do what where. Requests, sockets and jobs all ask here, and enter the same scope."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.db.models import Q
from django.utils import timezone
from django_scopes import scope, scopes_disabled

from apps.accounts.access import Right
from apps.accounts.models import Member, Organisation, User
from apps.projects.models import Assignment, DeviceToken, Project
from apps.projects.roles import Role, rights_of

Actor = User | DeviceToken


@dataclass(frozen=True)
class Standing:
    """A caller's place in what a path names."""

    rights: frozenset[Right]
    organisation: Organisation | None = None
    project: Project | None = None


@scopes_disabled()
def standing(actor: Actor, org: str | None, project: str | None) -> Standing | None:
    """None if the place does not exist or is another tenant's: the caller cannot tell which."""
    if isinstance(actor, DeviceToken):
        if not org:
            return Standing(frozenset())
        home = actor.project
        at_home = (org, project) == home.path
        right = Right.WEAR if actor.is_worn else Right.RECORD
        return Standing(frozenset({right}), home.organisation, home) if at_home else None
    rights = {Right.LOGIN} | ({Right.OPERATE} if actor.is_operator else set())
    if not org:
        return Standing(frozenset(rights))
    members = Member.objects.select_related("organisation")
    if not (member := members.filter(user=actor, organisation__slug=org).first()):
        return None
    rights |= {Right.READ} | ({Right.OWN} if member.is_owner else set())
    if not project:
        return Standing(frozenset(rights), member.organisation)
    if not (
        found := Project.objects.filter(organisation=member.organisation, slug=project).first()
    ):
        return None
    found.organisation = member.organisation
    if not (roles := _roles(member, found)):
        return None
    return Standing(frozenset(rights | rights_of(roles)), member.organisation, found)


def _roles(member: Member, project: Project) -> list[str]:
    if member.is_owner:
        return Role.values
    assignment = Assignment.objects.filter(member=member, project=project).first()
    return assignment.roles if assignment else []


def projects_of(user: User) -> list[Project]:
    return projects_of_each([user.pk])[user.pk]


@scopes_disabled()
def projects_of_each(user_ids: Collection[int]) -> dict[int, list[Project]]:
    owners = Member.objects.filter(user__in=user_ids, is_owner=True)
    assigned = Assignment.objects.filter(member__user__in=user_ids)
    by_organisation, by_project = defaultdict(set), defaultdict(set)
    for pk, user in owners.values_list("organisation", "user"):
        by_organisation[pk].add(user)
    for pk, user in assigned.values_list("project", "member__user"):
        by_project[pk].add(user)
    found = Project.objects.filter(Q(organisation__in=by_organisation) | Q(pk__in=by_project))
    theirs: dict[int, list[Project]] = {pk: [] for pk in user_ids}
    for project in found.select_related("organisation"):
        for user in by_organisation[project.organisation_id] | by_project[project.pk]:
            theirs[user].append(project)
    return theirs


@contextmanager
def inside(project: Project) -> Iterator[None]:
    """Queries see this project alone, and times are in its zone."""
    with scope(organisation=project.organisation, project=project), timezone.override(project.zone):
        yield
