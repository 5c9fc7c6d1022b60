"""Changes to people, organisations and tokens."""

from collections.abc import Callable
from itertools import count

from allauth.account.forms import default_token_generator
from allauth.account.models import EmailAddress
from allauth.account.utils import user_pk_to_url_str
from allauth.mfa.models import Authenticator
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils.text import slugify
from django_scopes import scopes_disabled

from apps.accounts.models import AuditEntry, Member, Organisation, PersonalToken, User


def audit(
    organisation: Organisation, actor: object, action: str, detail: str = "", **project: object
) -> None:
    who = actor.signature if isinstance(actor, User) else str(actor)
    AuditEntry.objects.create(
        organisation=organisation, actor=who, action=action, detail=detail, **project
    )


def audit_everywhere(user: User, actor: object, action: str, detail: str = "") -> None:
    """What happens to an account concerns each organisation that it belongs to."""
    for member in memberships(user):
        audit(member.organisation, actor, action, detail)


@scopes_disabled()
def memberships(user: User) -> list[Member]:
    return list(Member.objects.filter(user=user).select_related("organisation"))


def free_slug(name: str, is_taken: Callable[[str], bool]) -> str:
    base = slugify(name)[:40].strip("-") or "site"
    return next(s for n in count(1) if not is_taken(s := base if n == 1 else f"{base}-{n}"))


def create_user(email: str, password: str, name: str = "", is_operator: bool = False) -> User:
    user = User(email=email.strip().lower(), name=name, is_operator=is_operator)
    user.set_password(password)
    user.full_clean()
    user.save()
    EmailAddress.objects.create(user=user, email=user.email, primary=True, verified=True)
    return user


def create_organisation(name: str) -> Organisation:
    slug = free_slug(name, lambda slug: Organisation.objects.filter(slug=slug).exists())
    return Organisation.objects.create(name=name, slug=slug)


@transaction.atomic
def rename_organisation(organisation: Organisation, actor: User, name: str) -> Organisation:
    organisation.name = name
    organisation.save()
    audit(organisation, actor, "renamed the organisation", name)
    return organisation


@transaction.atomic
def set_owner(member: Member, actor: User, is_owner: bool) -> Member:
    if not is_owner:
        _keep_an_owner(member)
    member.is_owner = is_owner
    member.save()
    action = "made an owner" if is_owner else "took away ownership"
    audit(member.organisation, actor, action, member.user.email)
    return member


@transaction.atomic
def remove_member(member: Member, actor: User) -> None:
    _keep_an_owner(member)
    audit(member.organisation, actor, "removed a member", member.user.email)
    member.delete()


def _keep_an_owner(leaving: Member) -> None:
    if not Member.objects.filter(is_owner=True).exclude(pk=leaving.pk).exists():
        raise ValidationError("An organisation needs an owner. Make somebody else one first.")


@transaction.atomic
def create_token(user: User, name: str) -> tuple[PersonalToken, str]:
    token = PersonalToken(user=user, name=name)
    audit_everywhere(user, user, "made an API token", name)
    return token, token.issue()


@transaction.atomic
def revoke_token(token: PersonalToken) -> None:
    audit_everywhere(token.user, token.user, "revoked an API token", token.name)
    token.delete()


def password_link(email: str, actor: User | None = None, drops_codes: bool = False) -> str:
    """A reset link to pass on by hand, for a portal with no mail server."""
    user = User.objects.filter(email=email.strip().lower()).first()
    if not user:
        raise ValidationError({"email": "Nobody has an account with this address."})
    audit_everywhere(user, actor or "The operator", "made a password link", user.email)
    if drops_codes and Authenticator.objects.filter(user=user).delete()[0]:
        audit_everywhere(user, actor or "The operator", "turned two-factor login off", user.email)
    key = {"uidb36": user_pk_to_url_str(user), "key": default_token_generator.make_token(user)}
    return settings.PUBLIC_URL + reverse("account_reset_password_from_key", kwargs=key)
