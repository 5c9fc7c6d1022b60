"""Invitations: the only way to an account."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.mail import send_mail
from django.db import transaction
from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django_scopes import scope, scopes_disabled

from apps.accounts import secrets
from apps.accounts import services as accounts
from apps.accounts.models import Member, Organisation, User
from apps.projects import services
from apps.projects.models import Assignment, Invitation, Project
from apps.projects.roles import Role

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sent:
    invitation: Invitation
    link: str | None  # to pass on by hand; None if it went by mail
    mail_failed: bool = False


def invite(
    organisation: Organisation,
    project: Project | None,
    actor: User,
    email: str,
    roles: Sequence[str] = (),
) -> Sent:
    """A new invitation replaces an earlier one to the same person and place."""
    secret, digest = secrets.new()
    with transaction.atomic():
        place = {"organisation": organisation, "project": project, "email": email.lower()}
        Invitation.objects.filter(**place).delete()
        sender = Member.objects.filter(user=actor).first()
        invitation = Invitation.objects.create(
            **place, roles=sorted(roles), digest=digest, sender=sender
        )
        _audit(invitation, actor, "invited")
    link = settings.PUBLIC_URL + reverse("invitation", args=[secret])
    if not settings.HAS_MAIL:
        return Sent(invitation, link)
    subject = " ".join(f"Join {project or organisation} on SitePortal".split())
    context = {"invitation": invitation, "actor": actor, "link": link}
    try:
        send_mail(subject, render_to_string("projects/invitation.txt", context), None, [email])
    except OSError as error:
        logger.error("The mail server did not take an invitation: %s", error)
        return Sent(invitation, link, mail_failed=True)
    return Sent(invitation, None)


def invite_organisation(operator: User, name: str, email: str) -> Sent:
    """The operator does not become a member, and sees nothing of what is inside."""
    with transaction.atomic():
        organisation = ownerless().filter(name=name).first() or accounts.create_organisation(name)
    with scope(organisation=organisation):
        Invitation.objects.all().delete()
        return invite(organisation, None, operator, email)


@scopes_disabled()
def ownerless() -> QuerySet[Organisation]:
    """Organisations whose first owner has not joined yet."""
    return Organisation.objects.exclude(pk__in=Member.objects.values("organisation"))


@transaction.atomic
def revoke(invitation: Invitation, actor: User) -> None:
    _audit(invitation, actor, "withdrew an invitation")
    invitation.delete()


@scopes_disabled()
def find(secret: str) -> Invitation | None:
    current = Invitation.objects.filter(expires_at__gt=timezone.now())
    found = (
        current.select_related("project", "sender").filter(digest=secrets.digest(secret)).first()
    )
    is_stale = found and not found.project and found.sender and not found.sender.is_owner
    return None if is_stale else found


@transaction.atomic
def accept(invitation: Invitation, user: User) -> User:
    with scope(organisation=invitation.organisation, project=invitation.project):
        if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
            raise ValidationError("This invitation has already been used.")
        member, _ = Member.objects.get_or_create(organisation=invitation.organisation, user=user)
        if invitation.project:
            held, _ = Assignment.objects.get_or_create(project=invitation.project, member=member)
            held.roles = [role for role in Role.values if role in held.roles + invitation.roles]
            held.save()
        else:
            member.is_owner = True
            member.save()
        _audit(invitation, user, "accepted an invitation")
    return user


@transaction.atomic
def accept_as_newcomer(invitation: Invitation, name: str, password: str) -> User:
    return accept(invitation, accounts.create_user(invitation.email, password, name))


def _audit(invitation: Invitation, actor: User, action: str) -> None:
    if invitation.project:
        record = partial(services.audit, invitation.project)
    else:
        record = partial(accounts.audit, invitation.organisation)
    record(actor, action, f"{invitation.email} as {', '.join(invitation.roles) or 'owner'}")
