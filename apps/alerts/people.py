"""Who can answer a project's alerts, and the ways to each of them."""

from dataclasses import dataclass

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction

from apps.accounts import services as accounts
from apps.accounts.access import Right
from apps.accounts.models import Member, User
from apps.alerts.models import Channel, Contact
from apps.alerts.transports import EMAIL, SMS
from apps.projects.models import Assignment
from apps.projects.roles import Role, rights_of

OWNER = "owner"
GROUPS = {Role.SUPERVISOR.value: "Supervisors", Role.MANAGER.value: "Managers", OWNER: "Owners"}


@dataclass(frozen=True)
class Way:
    transport: str
    channel: Channel | None  # None for the portal's own mail
    address: str


@dataclass(frozen=True)
class Person:
    member: Member
    groups: list[str]
    contact: Contact

    @property
    def user(self) -> User:
        return self.member.user

    @property
    def target(self) -> str:
        """Their name in a rule."""
        return f"user:{self.user.pk}"

    def is_among(self, targets: list[str]) -> bool:
        return bool({self.target, *self.groups} & set(targets))

    def ways(self, channels: list[Channel], has_mail: bool) -> list[Way]:
        addresses = {SMS: self.contact.phone, EMAIL: self.user.email * self.contact.by_email}
        carriers: list[tuple[str, Channel | None]] = [(c.transport, c) for c in channels]
        carriers += [(EMAIL, None)] * has_mail
        return [Way(name, c, addresses[name]) for name, c in carriers if addresses.get(name)]


def of_project() -> list[Person]:
    """Of the project in scope. An owner is a supervisor or a manager only if given that role."""
    roles = dict(Assignment.objects.values_list("member", "roles"))
    contacts = {contact.member_id: contact for contact in Contact.objects.all()}
    members = Member.objects.filter(user__is_active=True).select_related("user", "organisation")
    return [
        Person(
            member,
            [role for role in roles.get(member.pk, []) if role in GROUPS]
            + [OWNER] * member.is_owner,
            contacts.get(member.pk) or Contact(organisation=member.organisation, member=member),
        )
        for member in members
        if member.is_owner or Right.RESPOND in rights_of(roles.get(member.pk, []))
    ]


def uses_portal_mail() -> bool:
    """A project's own mail channel takes its place, even while turned off."""
    return settings.HAS_MAIL and not Channel.objects.filter(transport=EMAIL).exists()


def names(everybody: list[Person]) -> dict[str, str]:
    """Of each target that a rule can name."""
    return GROUPS | {person.target: str(person.user) for person in everybody}


def in_words(targets: list[str], everybody: list[Person]) -> str:
    known = names(everybody)
    return ", ".join(known.get(target, "somebody who has left") for target in targets)


def may_edit(person: Person, actor: User, rights: frozenset[Right]) -> bool:
    """A number serves all of a person's projects, so a manager must manage all of those."""
    if person.user == actor or Right.OWN in rights:
        return True
    theirs = Assignment._base_manager.filter(member=person.member).values("project")
    mine = Assignment._base_manager.filter(member__user=actor, project__in=theirs)
    managed = [each for each in mine if Right.MANAGE in rights_of(each.roles)]
    return not person.member.is_owner and len(managed) == theirs.count()


@transaction.atomic
def set_contact(person: Person, actor: User, phone: str, by_email: bool) -> Contact:
    contact = person.contact
    if phone and Contact.objects.filter(phone=phone).exclude(member=person.member).exists():
        raise ValidationError(
            {"phone": "Somebody else has this number, so a reply could be either's."}
        )
    contact.phone, contact.by_email = phone, by_email
    contact.save()
    detail = f"{person.user.email}: {phone or 'no SMS'}, {'email' if by_email else 'no email'}"
    accounts.audit(person.member.organisation, actor, "set how a person is reached", detail)
    return contact
